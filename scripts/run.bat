@echo off
rem Runs wechat-oracle with these arguments, first installing what it needs. A double-click starts `run`.
setlocal
if "%~1"=="" goto double_clicked
set "PY=python"
py -3 -c "" >nul 2>nul && set "PY=py -3"
%PY% -c "" >nul 2>nul || goto no_python
%PY% "%~dp0install.py" || exit /b 1
"%~dp0..\.venv\Scripts\python.exe" -P -m wechat_oracle %*
exit /b %errorlevel%

:double_clicked
cd /d "%~dp0.."
call scripts\run.bat run
if not errorlevel 1 exit /b 0
pause
exit /b 1

:no_python
echo Python is not installed. Get version 3.14 or newer from python.org, then try again. 1>&2
exit /b 1
