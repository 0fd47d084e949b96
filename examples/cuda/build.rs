fn main() {
    warpsmith_build::Build::new().dir("native").define("THREADS", 128).cpu_fallback(true).compile();
}
