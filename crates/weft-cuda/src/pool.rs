//! Spare values that are costly to make.

use weft_runtime::sync::Mutex;

pub struct Pool<T>(Mutex<Vec<T>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Pool<T> {
    /// Lends a spare or a new value to `work`. One whose work failed may still be in use, and is not lent again.
    pub fn with<R, E>(
        &self,
        make: impl FnOnce() -> Result<T, E>,
        work: impl FnOnce(&mut T) -> Result<R, E>,
    ) -> Result<R, E> {
        let spare = self.0.lock().pop();
        let mut value = spare.map_or_else(make, Ok)?;
        let result = work(&mut value)?;
        self.0.lock().push(value);
        Ok(result)
    }
}
