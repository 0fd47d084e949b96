//! The images that a device has loaded, with their data on it, and the mailbox in which their kernels report.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::{Arc, Mutex};

use warpsmith_device::__private::{Link, PANIC_LINK};
use warpsmith_image::Signature;
use warpsmith_image::fast::FastEntry;
use warpsmith_image::shaders::{Shader, Shaders};

use super::{Ability, Packer};
use crate::definition::Definition;
use crate::driver::mailbox::{Mailbox, Port, address};
use crate::driver::{Code, Function, Needs, OpenFile};
use crate::launch::Limits;
use crate::locks::lock;
use crate::{Device, Error, ErrorKind, Image, Module, Result};

/// `K` is what the driver makes of a kernel. That lives as long as its image.
pub(in crate::driver) struct Libraries<K> {
    ability: Ability,
    /// By numbers that count up.
    all: Mutex<BTreeMap<usize, Library<K>>>,
    mailbox: Mailbox,
}

struct Library<K> {
    /// `None` for a file.
    image: Option<&'static Image>,
    shaders: Shaders<'static>,
    /// The address of its data, as the port gave it and as kernels have it.
    data: [u64; 2],
    kernels: Vec<Arc<K>>,
}

/// All that a driver makes a kernel from.
pub(in crate::driver) struct Source {
    /// Those that the device can run, the fastest first. The last suits every launch.
    pub shaders: Vec<Shader<'static>>,
    pub packer: Packer,
    /// The address of the image's data, as the port gave it.
    #[cfg_attr(
        not(target_os = "macos"),
        expect(dead_code, reason = "only Metal must be told what a kernel reads")
    )]
    pub data: u64,
}

/// Makes a driver's kernel, and gives it with its code and the most threads in its blocks.
pub(in crate::driver) trait Make<K>:
    FnOnce(Source) -> Result<(Arc<K>, Code, usize)>
{
}

impl<K, F: FnOnce(Source) -> Result<(Arc<K>, Code, usize)>> Make<K> for F {}

fn parse(bytes: &[u8]) -> Result<Shaders<'_>> {
    let damaged = || Error::new(ErrorKind::NoImage, "it is not a whole file of shaders. Build it again");
    Shaders::parse(bytes).filter(|shaders| shaders.imports.is_empty()).ok_or_else(damaged)
}

impl<K> Libraries<K> {
    pub fn new(ability: Ability) -> Self {
        Self { ability, all: Mutex::default(), mailbox: Mailbox::default() }
    }

    /// Copies the image's data to the device, and returns its number.
    fn add(
        &self,
        all: &mut BTreeMap<usize, Library<K>>,
        port: &impl Port,
        shaders: Shaders<'static>,
        image: Option<&'static Image>,
    ) -> Result<usize> {
        let start = port.allocate_on_device(shaders.data.len().next_multiple_of(16).max(16))?;
        let data = shaders.data_at(port.for_kernels(start));
        // No shader prints.
        let link = |name: &CStr| {
            let offset =
                name.to_str().ok().filter(|_| name == PANIC_LINK).and_then(|name| shaders.symbol(name));
            Ok(offset.map(|offset| (start + offset as u64, size_of::<Link>().min(data.len() - offset))))
        };
        // SAFETY: the new memory has room for the data, in which the link lies.
        unsafe {
            let copied =
                if data.is_empty() { Ok(()) } else { port.copy(start, address(data.as_ptr()), data.len()) };
            copied
                .and_then(|()| self.mailbox.connect(port, link))
                .inspect_err(|_| port.free(std::ptr::null_mut(), start))?;
        }
        let number = all.last_key_value().map_or(0, |(last, _)| last + 1);
        all.insert(
            number,
            Library { image, shaders, data: [start, port.for_kernels(start)], kernels: Vec::new() },
        );
        Ok(number)
    }

    /// The file of an embedded module, which is loaded once.
    pub fn embedded(&self, port: &impl Port, module: &Module) -> Result<OpenFile> {
        let (image, mut all) = (super::image(self.ability.arch, module)?, lock(&self.all));
        let known = all
            .iter()
            .find(|(_, own)| own.image.is_some_and(|own| std::ptr::eq(own, image)))
            .map(|(number, _)| *number);
        known
            .map_or_else(|| self.add(&mut all, port, parse(image.bytes())?, Some(image)), Ok)
            .map(OpenFile::Shaders)
    }

    /// `starts_right` tells whether some code is in the driver's language.
    pub fn open(&self, port: &impl Port, bytes: &[u8], starts_right: fn(&[u8]) -> bool) -> Result<OpenFile> {
        let shaders = parse(bytes)?.into_owned();
        if !shaders.shaders.iter().all(|shader| starts_right(&shader.code)) {
            let message = format!(
                "its shaders are not for {0}. Build it with the architecture `{0}`",
                self.ability.arch
            );
            return Err(Error::new(ErrorKind::NoImage, message));
        }
        self.add(&mut lock(&self.all), port, shaders, None).map(OpenFile::Shaders)
    }

    /// # Safety
    ///
    /// None of its kernels runs, now or later.
    pub unsafe fn close(&self, port: &impl Port, file: &OpenFile) {
        let closed = lock(&self.all).remove(&number(file));
        // SAFETY: passed on from the caller.
        closed.iter().for_each(|library| unsafe { port.free(std::ptr::null_mut(), library.data[0]) });
    }

    pub fn function(
        &self,
        device: &Device,
        file: &OpenFile,
        kernel: &Signature,
        rust: Option<&Definition>,
        make: impl Make<K>,
    ) -> Result<Function> {
        let mut all = lock(&self.all);
        let library = all.get_mut(&number(file)).expect("this driver opened it");
        let shaders =
            Vec::from_iter(self.ability.usable(device, &library.shaders, kernel, rust)?.into_iter().cloned());
        let Shader { shared_bytes, data_start, .. } = shaders[shaders.len() - 1];
        let (made, code, threads) = make(Source {
            shaders,
            packer: Packer::new(kernel, library.data[1] + data_start as u64),
            data: library.data[0],
        })?;
        library.kernels.push(made);
        self.mailbox.introduce(kernel);
        let limits = Limits { threads, shared_bytes: device.shared_bytes - shared_bytes };
        Ok(Function { code, limits, needs: Needs { shared_bytes, ..Needs::default() }, image: library.image })
    }

    /// The fast entries of `kernel` that the module's image has and the device can run. That image is loaded.
    pub fn fast_entries(&self, device: &Device, module: &Module, kernel: &Signature) -> Vec<String> {
        let (image, all) = (super::image(self.ability.arch, module).ok(), lock(&self.all));
        let library = all
            .values()
            .find(|own| own.image.zip(image).is_some_and(|(own, image)| std::ptr::eq(own, image)));
        // One that is damaged stays, so that the caller says so.
        let is_usable = |text: &&String| {
            let entry = FastEntry::parse(text, kernel).zip(library);
            entry.is_none_or(|(entry, library)| {
                self.ability.usable(device, &library.shaders, &entry.signature(kernel), None).is_ok()
            })
        };
        kernel.fast_entries.iter().filter(is_usable).cloned().collect()
    }

    #[inline]
    pub fn has_news(&self) -> bool {
        self.mailbox.has_news()
    }

    /// # Safety
    ///
    /// No kernel runs, and no other thread looks at the mailbox.
    pub unsafe fn take_news(&self, port: &impl Port) -> Result<Option<Error>> {
        let constant = |at: u64, len: usize| {
            let read = |own: &Library<K>| {
                Some(own.shaders.data.get(at.checked_sub(own.data[1])? as usize..)?.get(..len)?.to_vec())
            };
            lock(&self.all)
                .values()
                .find_map(read)
                .ok_or_else(|| Error::new(ErrorKind::Driver, "it is not a constant"))
        };
        // SAFETY: passed on from the caller.
        unsafe { self.mailbox.empty(port, &mut |_, _| {}, constant) }
    }
}

fn number(file: &OpenFile) -> usize {
    let OpenFile::Shaders(number) = file else { unreachable!("this driver opened it") };
    *number
}
