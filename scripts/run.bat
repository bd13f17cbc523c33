@echo off
rem Runs wechat-oracle with these arguments (default: run), first installing what it needs.
setlocal
set "PY=python"
py -3 -c "" >nul 2>nul && set "PY=py -3"
%PY% "%~dp0install.py" || goto failed
if "%~1"=="" goto double_clicked
"%~dp0..\.venv\Scripts\python.exe" -P -m wechat_oracle %*
exit /b %errorlevel%

:double_clicked
cd /d "%~dp0.."
".venv\Scripts\python.exe" -P -m wechat_oracle run || goto failed
exit /b 0

:failed
if "%~1"=="" pause
exit /b 1
