@echo off
rem This is the Windows version of `launch`. Windows runs it when it is asked to run `launch`.
setlocal
set "chronicle="
for %%f in (chronicle.exe) do set "chronicle=%%~$PATH:f"
if not defined chronicle for /f "usebackq delims=" %%f in (`powershell -NoProfile -NonInteractive -InputFormat None -ExecutionPolicy Bypass -File "%~dp0install.ps1" -ForPlugin`) do set "chronicle=%%f"
if not defined chronicle exit /b 1
"%chronicle%" %*
