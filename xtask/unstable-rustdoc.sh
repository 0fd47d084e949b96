#!/usr/bin/env bash
# rustdoc with its unstable options, of which JSON output is one. If Cargo had the variable, it would build again each
# dependency whose build script watches it.
RUSTC_BOOTSTRAP=1 exec rustdoc "$@"
