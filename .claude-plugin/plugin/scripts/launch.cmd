@echo off
rem What `launch` is on other systems. Windows finds this file when it is asked to run that one.
setlocal
set "chronicle="
for %%f in (chronicle.exe) do set "chronicle=%%~$PATH:f"
if not defined chronicle for /f "usebackq delims=" %%f in (`powershell -NoProfile -NonInteractive -InputFormat None -ExecutionPolicy Bypass -File "%~dp0install.ps1" -ForPlugin`) do set "chronicle=%%f"
if not defined chronicle exit /b 1
"%chronicle%" %*
