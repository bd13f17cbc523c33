@echo off
rem Runs every check, first installing what they need.
setlocal
set "PY=python"
py -3 -c "" >nul 2>nul && set "PY=py -3"
%PY% "%~dp0checks.py" %*
exit /b %errorlevel%
