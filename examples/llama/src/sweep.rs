use std::collections::BTreeMap;
use std::sync::Mutex;
pub static KNOBS: Mutex<BTreeMap<&'static str, usize>> = Mutex::new(BTreeMap::new());
pub fn run(gpu: &warpsmith::GpuBackend, model: &crate::Model) -> crate::Result<()> {
    let Ok(mode) = std::env::var("SWEEP") else { return Ok(()) };
    let time = || -> crate::Result<f64> {
        let mut cache = crate::cache::Cache::new(gpu, &model.config, 272)?;
        let step = crate::step::Step::record(gpu, model, &mut cache)?;
        use warpsmith::Queue;
        gpu.fill(&mut cache.length, 140)?;
        gpu.replay(&step.graph)?;
        let mut events = vec![];
        for _ in 0..8 { gpu.replay(&step.graph)?; events.push(gpu.default_stream().event()?); }
        let mut times = vec![];
        for pair in events.windows(2) { times.push(pair[1].duration_since(&pair[0])?.as_secs_f64() * 1e6); }
        times.sort_by(f64::total_cmp);
        Ok(times[2])
    };
    let set = |name, value| drop(KNOBS.lock().unwrap().insert(name, value));
    let scan = |name: &'static str, values: &[usize]| -> crate::Result<f64> {
        let mut best = (f64::MAX, 0);
        eprint!("{name}");
        for &value in values {
            set(name, value);
            let t = time().unwrap_or(9999.0);
            eprint!(" {value}:{t:.0}");
            if t < best.0 { best = (t, value); }
        }
        eprint!("; ");
        set(name, best.1);
        Ok(best.0)
    };
    scan("SKIP", &[1, 0])?;
    set("SKIP", 0);
    for name in ["T_qkv", "T_o", "T_up", "T_down", "T_head"] { scan(name, if mode == "t" { &[32, 64, 128, 256] } else { &[64, 128, 256, 512] })?; }
    scan("T_att", &[256, 512])?;
    eprintln!();
    let mut best = (f64::MAX, BTreeMap::new());
    for bulk in [0, 1] {
        set("BULK", bulk);
        let names = ["A_att", "A_qkv", "A_o", "A_up", "A_down"];
        names.iter().for_each(|name| set(name, 0));
        eprint!("bulk {bulk}: ");
        let mut t = 0.0;
        for name in names { t = scan(name, &[0, 2, 4, 8, 16])?; }
        if t < best.0 { best = (t, KNOBS.lock().unwrap().clone()); }
        eprintln!();
    }
    *KNOBS.lock().unwrap() = best.1;
    Ok(())
}
