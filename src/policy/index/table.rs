//! Files each pattern under one name, or one end of a name, that all its matches have.

use std::hash::Hasher;

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use crate::action::{path, wildcard};
use crate::policy::pattern::{PathPattern, Segment};

/// The lengths at which the fixed start or end of a glob is indexed.
const AFFIXES: [usize; 4] = [2, 4, 8, 16];

pub(super) type Ids = SmallVec<[usize; 2]>;

#[derive(Debug, Default)]
pub(super) struct Table {
    keyed: FxHashMap<u64, Ids>,
    /// Those with no key.
    pub always: Vec<usize>,
    /// The kinds of affix that are in use, each as its length and whether it is an end.
    affixes: SmallVec<[(usize, bool); 8]>,
}

#[inline]
pub(super) fn key(kind: u8, text: &[u8]) -> u64 {
    // Setting a bit in each byte folds ASCII letters, and some marks with them.
    const FOLD: u64 = u64::from_ne_bytes([0x20; 8]);
    let (words, rest) = text.as_chunks::<8>();
    let mut hasher = FxHasher::with_seed(kind.into());
    words.iter().for_each(|word| hasher.write_u64(u64::from_le_bytes(*word) | FOLD));
    hasher.write_u64(rest.iter().fold(0, |word, byte| word << 8 | u64::from(*byte)) | FOLD);
    hasher.finish()
}

fn affix_key(name: &[u8], (length, is_end): (usize, bool)) -> Option<u64> {
    let rest = name.len().checked_sub(length)?;
    Some(if is_end { key(2, &name[rest..]) } else { key(1, &name[..length]) })
}

/// The longest affixes of a glob that are plain text.
fn affixes(glob: &str) -> impl Iterator<Item = (usize, bool)> {
    let is_plain = |byte: &u8| byte.is_ascii() && !b"*?[]\\".contains(byte);
    let (start, end) =
        (glob.bytes().take_while(is_plain).count(), glob.bytes().rev().take_while(is_plain).count());
    let sides = if end > start { [(end, true), (start, false)] } else { [(start, false), (end, true)] };
    sides.into_iter().filter_map(|(plain, is_end)| Some((*AFFIXES.iter().rfind(|it| **it <= plain)?, is_end)))
}

impl Table {
    /// Files `id` under whichever of its keys has the fewest others, the first of those.
    pub fn add(&mut self, id: usize, keys: impl Iterator<Item = u64>) {
        self.add_either(id, keys.map(|key| (key, None)));
    }

    fn add_either(&mut self, id: usize, keys: impl Iterator<Item = (u64, Option<(usize, bool)>)>) {
        let mut best: Option<(usize, _, _)> = None;
        for (key, affix) in keys {
            let count = self.count(key);
            best = best.filter(|(least, ..)| *least <= count).or(Some((count, key, affix)));
            if count == 0 {
                break;
            }
        }
        let Some((_, key, affix)) = best else { return self.always.push(id) };
        self.keyed.entry(key).or_default().push(id);
        self.affixes.extend(affix.filter(|affix| !self.affixes.contains(affix)));
    }

    /// Files a pattern, each match of which has a name for each of these names or globs.
    pub fn add_names<'n>(&mut self, id: usize, names: impl Iterator<Item = &'n str> + Clone) {
        let plain = names.clone().filter(|name| name.is_ascii() && !wildcard::is_glob(name));
        let ends = names.filter(|name| wildcard::is_glob(name)).flat_map(|glob| {
            affixes(glob).filter_map(|affix| Some((affix_key(glob.as_bytes(), affix)?, Some(affix))))
        });
        self.add_either(id, plain.map(|name| (key(0, name.as_bytes()), None)).chain(ends));
    }

    pub fn add_path(&mut self, id: usize, pattern: &PathPattern) {
        let rest = pattern
            .rest
            .iter()
            .filter_map(|segment| if let Segment::Name(glob) = segment { Some(glob.as_str()) } else { None });
        self.add_names(id, path::names(&pattern.fixed).chain(rest).rev());
    }

    pub fn count(&self, key: u64) -> usize {
        self.keyed.get(&key).map_or(0, Ids::len)
    }

    #[inline]
    pub fn find(&self, key: u64, found: &mut impl FnMut(usize)) {
        if let Some(ids) = self.keyed.get(&key) {
            ids.iter().for_each(|id| found(*id));
        }
    }

    /// The patterns that could match what has these names, some more than once.
    #[inline]
    pub fn find_names<'n>(&self, names: impl Iterator<Item = &'n str>, found: &mut impl FnMut(usize)) {
        self.always.iter().for_each(|id| found(*id));
        if self.keyed.is_empty() {
            return;
        }
        for name in names.map(str::as_bytes) {
            self.find(key(0, name), found);
            self.affixes
                .iter()
                .filter_map(|affix| affix_key(name, *affix))
                .for_each(|key| self.find(key, found));
        }
    }
}
