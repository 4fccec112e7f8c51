//! Several states of the shell at once.

use smallvec::SmallVec;

use super::world::World;

/// States that are followed apart; more are merged into one that knows less.
const MOST_WORLDS: usize = 16;

/// The states that the shell may be in at one point of the line.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Worlds(SmallVec<[World; 2]>);

impl Worlds {
    pub fn iter(&self) -> std::slice::Iter<'_, World> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, world: &World) {
        if !self.0.contains(world) {
            self.0.push(world.clone());
        }
        if self.0.len() > MOST_WORLDS {
            *self = self.merged();
        }
    }

    pub fn add_all(&mut self, others: &Self) {
        others.iter().for_each(|world| self.add(world));
    }

    pub fn with(mut self, others: &Self) -> Self {
        self.add_all(others);
        self
    }

    /// These, or if there are none `others`: a command that is never reached counts all the same.
    pub fn or(self, others: &Self) -> Self {
        if self.is_empty() { others.clone() } else { self }
    }

    pub fn changed(&self, mut change: impl FnMut(&mut World)) -> Self {
        let mut changed = Self::default();
        for mut world in self.iter().cloned() {
            change(&mut world);
            changed.add(&world);
        }
        changed
    }

    /// One state that stands for them all.
    pub fn merged(&self) -> Self {
        let merged = self.iter().cloned().reduce(|mut merged, world| {
            merged.merge(&world);
            merged
        });
        Self(merged.into_iter().collect())
    }
}

impl From<World> for Worlds {
    fn from(world: World) -> Self {
        Self(smallvec::smallvec![world])
    }
}
