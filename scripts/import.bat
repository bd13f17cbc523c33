@echo off
rem Imports the export files or folders that are dropped on it. A double-click asks for one.
setlocal
set "ROOT=%~dp0.."
set "FAILED=0"
if "%~1"=="" goto ask

:next
set "EXPORT=%~f1"
call :import
shift
if not "%~1"=="" goto next
goto done

:ask
set "EXPORT="
set /p "EXPORT=Drag an export file or folder into this window, then press Enter: "
if not defined EXPORT exit /b 1
set "EXPORT=%EXPORT:"=%"
for %%F in ("%EXPORT%") do set "EXPORT=%%~fF"
call :import

:done
pause
exit /b %FAILED%

:import
rem The archive is the one beside the program, wherever the export lies.
pushd "%ROOT%"
if "%EXPORT:~-1%"=="\" set "EXPORT=%EXPORT%."
rem CALL expands its line twice. Naming the variable only the second time keeps a path's percent signs.
call scripts\run.bat ingest backfill "%%EXPORT%%"
if errorlevel 1 set "FAILED=1"
popd
exit /b
