@echo off
rem Records the groups without answering, until Ctrl+C.
setlocal
cd /d "%~dp0.."
call scripts\run.bat ingest live
if not errorlevel 1 exit /b 0
pause
exit /b 1
