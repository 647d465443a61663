# Installs a release of Chronicle on Windows, after checking its SHA-256.
#   CHRONICLE_INSTALL_DIR   where to put it [%LOCALAPPDATA%\Programs\Chronicle]
#   CHRONICLE_RELEASE_URL   the folder with the archives and SHA256SUMS [this script's release]
# With -ForPlugin it keeps the plugin's own version in a cache, and prints only the program's path.
param([switch]$ForPlugin)

# The script runs in its own block, so that `irm ... | iex` leaves the caller's session unchanged.
& {
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue'

    # The copy of this script in a release has that release's address here.
    $release=''
    $folder = $env:CHRONICLE_INSTALL_DIR
    if ($ForPlugin) {
        $plugin = Get-Content -Raw -LiteralPath "$PSScriptRoot/../.claude-plugin/plugin.json" | ConvertFrom-Json
        if ($plugin.repository) { $release = "$($plugin.repository)/releases/download/v$($plugin.version)" }
        $folder = Join-Path $env:LOCALAPPDATA "chronicle/$($plugin.version)"
    }
    if (-not $folder) { $folder = Join-Path $env:LOCALAPPDATA 'Programs/Chronicle' }
    $program = Join-Path $folder 'chronicle.exe'
    if ($ForPlugin -and (Test-Path -LiteralPath $program)) { return $program }

    if ($env:CHRONICLE_RELEASE_URL) { $release = $env:CHRONICLE_RELEASE_URL.TrimEnd('/') }
    if (-not $release) {
        throw 'no release is known; set CHRONICLE_RELEASE_URL, or build it: cargo install --locked --path server'
    }
    if (([uri]$release).Scheme -ne 'https' -and -not ([uri]$release).IsLoopback) {
        throw "$release is not an https address"
    }

    $name = 'chronicle-windows-x86_64'
    $scratch = Join-Path $folder ".chronicle.$([guid]::NewGuid())"
    $null = [IO.Directory]::CreateDirectory($scratch)
    try {
        [Console]::Error.WriteLine("chronicle: downloading $release/$name.zip")
        foreach ($file in 'SHA256SUMS', "$name.zip") {
            Invoke-WebRequest -UseBasicParsing -Uri "$release/$file" -OutFile "$scratch/$file"
        }
        $found = (Get-FileHash -Algorithm SHA256 -LiteralPath "$scratch/$name.zip").Hash
        if ((Get-Content -LiteralPath "$scratch/SHA256SUMS") -notcontains "$found  $name.zip") {
            throw "$name.zip does not match its checksum; nothing was installed"
        }
        Expand-Archive -LiteralPath "$scratch/$name.zip" -DestinationPath $scratch
        # A running program cannot be replaced, but it can be renamed.
        if (Test-Path -LiteralPath $program) { Move-Item -Force -LiteralPath $program "$program.old" }
        Move-Item -LiteralPath "$scratch/$name/chronicle.exe" $program
        Remove-Item -Force -LiteralPath "$program.old" -ErrorAction SilentlyContinue
    } finally {
        Remove-Item -Recurse -Force -LiteralPath $scratch
    }

    if ($ForPlugin) { return $program }
    [Console]::Error.WriteLine("chronicle: installed in $folder")
    if ($env:PATH.Split(';') -notcontains $folder) {
        [Console]::Error.WriteLine("chronicle: $folder is not on your PATH")
    }
}
