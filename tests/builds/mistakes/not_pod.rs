use warpsmith::device::prelude::*;

#[derive(Clone, Copy)]
pub struct Settings {
    pub gain: f32,
}

#[kernel]
pub fn amplify(settings: Settings, out: Each<f32>) {
    out.for_each(|(_, out)| *out *= settings.gain);
}
