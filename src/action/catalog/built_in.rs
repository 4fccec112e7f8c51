//! The built-in catalog, as the build script stored it. An entry is decoded when it is first used.

use std::sync::{LazyLock, OnceLock};

use serde::de::DeserializeOwned;

use super::entry::{ClientTool, Entry, Tool, Variables, first_slot};

/// Sorted names and encoded values. It holds offsets and no pointers, so loading the program costs nothing for it.
pub(super) struct Table<T: 'static> {
    names: &'static str,
    /// For each name: its start and end in `names`, and its value's number.
    index: &'static [[u32; 3]],
    /// A hash table of places in `index`, in which a free slot lies past its end.
    slots: &'static [u16],
    bytes: &'static [u8],
    /// Where each value starts in `bytes`.
    starts: &'static [u32],
    /// Where each value's own name is in `index`.
    owners: &'static [u16],
    decoded: &'static [OnceLock<Option<Box<T>>>],
}

include!(concat!(env!("OUT_DIR"), "/catalog.rs"));

pub(crate) static VARIABLES: LazyLock<Variables> = LazyLock::new(|| {
    postcard::from_bytes(include_bytes!(concat!(env!("OUT_DIR"), "/variables.bin"))).unwrap_or_default()
});

impl<T: DeserializeOwned> Table<T> {
    fn name(&self, [start, end, _]: [u32; 3]) -> &'static str {
        &self.names[start as usize..end as usize]
    }

    fn row(&self, name: &str) -> Option<usize> {
        let (before, from) = self.slots.split_at(first_slot(name, self.slots.len()));
        let mut rows = from.iter().chain(before).map_while(|slot| self.index.get(usize::from(*slot)));
        rows.find(|row| self.name(**row) == name).map(|row| row[2] as usize)
    }

    pub(super) fn get(&self, name: &str) -> Option<&'static T> {
        let number = self.row(name)?;
        self.decoded[number]
            .get_or_init(|| postcard::from_bytes(&self.bytes[self.starts[number] as usize..]).ok())
            .as_deref()
    }

    /// The value's own name. It touches no page of the values.
    pub(super) fn own_name(&self, name: &str) -> Option<&'static str> {
        Some(self.name(self.index[usize::from(self.owners[self.row(name)?])]))
    }

    /// The names that start with `prefix`.
    pub(super) fn names_from(&self, prefix: &str) -> impl Iterator<Item = &'static str> {
        let from = self.index.partition_point(|row| self.name(*row) < prefix);
        self.index[from..].iter().map(|row| self.name(*row)).take_while(move |name| name.starts_with(prefix))
    }
}
