root.bc: src/kernels.rs src/my\ files/a.rs

<anon>:
src/kernels.rs:
src/my\ files/a.rs:

# env-dep:TILE=16
cargo::rerun-if-env-changed=CC
