//! A value that is read on first use.

use std::sync::OnceLock;

use parking_lot::Mutex;

use crate::Result;

/// Readers of a loaded value take no lock, one thread loads while others wait, and a failure is not kept.
pub struct Lazy<T> {
    value: OnceLock<T>,
    loading: Mutex<()>,
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self { value: OnceLock::new(), loading: Mutex::new(()) }
    }
}

impl<T> Lazy<T> {
    pub fn get(&self) -> Option<&T> {
        self.value.get()
    }

    pub fn get_or_load(&self, load: impl FnOnce() -> Result<T>) -> Result<&T> {
        if let Some(value) = self.get() {
            return Ok(value);
        }
        let _loading = self.loading.lock();
        if let Some(value) = self.get() {
            return Ok(value);
        }
        let value = load()?;
        Ok(self.value.get_or_init(|| value))
    }
}
