# dump_dom FILE PROFILE_FOLDER: opens a local file in headless Chromium and prints what it becomes.
dump_dom() {
  local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update '--window-size=1400,1000')
  ((EUID != 0)) || flags+=(--no-sandbox)
  chromium "${flags[@]}" --user-data-dir="$2" --dump-dom "file://$(realpath "$1")" 2>/dev/null
}
