//! What later layers work out from a file or a piece of its tree. Units share their headers, and so share this too.

use std::any::Any;
use std::sync::OnceLock;

/// At most one value of each type.
#[derive(Debug, Default)]
pub struct Derived(OnceLock<Box<(Box<dyn Any + Send + Sync>, Derived)>>);

impl Derived {
    pub fn get<T: Any>(&self) -> Option<&T> {
        let (value, rest) = &**self.0.get()?;
        value.downcast_ref().or_else(|| rest.get())
    }

    pub fn get_or_init<T: Any + Send + Sync>(&self, work_out: impl Fn() -> T) -> &T {
        let (value, rest) = &**self.0.get_or_init(|| Box::new((Box::new(work_out()), Derived::default())));
        value.downcast_ref().unwrap_or_else(|| rest.get_or_init(work_out))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_type_keeps_its_first_value() {
        let derived = super::Derived::default();
        assert_eq!((*derived.get_or_init(|| 1u8), *derived.get_or_init(|| "a")), (1, "a"));
        assert_eq!((*derived.get_or_init(|| "b"), derived.get::<u8>(), derived.get::<u16>()), ("a", Some(&1), None));
    }
}
