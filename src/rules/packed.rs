//! A rule set as bytes that are ready for use. The build script packs the built-in rules, so that a process
//! neither parses them nor pays for those that it never tries.

use std::ops::Index;
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::tree::Tree;
use super::{RuleSet, Source};

const SAME_BUILD: &str = "the bytes were packed by this build";
const OFFSET_BYTES: usize = size_of::<u32>();

const PAGE: usize = 16;

type Page<T> = [OnceLock<Box<T>>; PAGE];

/// A list whose items may still be packed. Each is unpacked when it is first used.
#[derive(Clone, Debug)]
pub struct LazyList<T> {
    /// Made at their first use too, since a process uses few items and fresh memory is slow.
    pages: Vec<OnceLock<Box<Page<T>>>>,
    len: usize,
    /// The number of packed items, the offset of each in these bytes, and then the items.
    packed: &'static [u8],
}

impl<T> LazyList<T> {
    fn slot(&self, index: usize) -> &OnceLock<Box<T>> {
        &self.pages[index / PAGE].get_or_init(|| Box::new([const { OnceLock::new() }; PAGE]))[index % PAGE]
    }
}

impl<T> Default for LazyList<T> {
    fn default() -> LazyList<T> {
        LazyList { pages: Vec::new(), len: 0, packed: &[] }
    }
}

fn word(bytes: &[u8], index: usize) -> usize {
    u32::from_le_bytes(bytes.as_chunks().0[index]) as usize
}

impl<T: Serialize + DeserializeOwned> LazyList<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> + Clone {
        (0..self.len()).map(|index| &self[index])
    }

    pub(super) fn extend(&mut self, items: impl IntoIterator<Item = T>) {
        for item in items {
            self.len += 1;
            self.pages.resize_with(self.len.div_ceil(PAGE), OnceLock::new);
            self.slot(self.len - 1).get_or_init(|| Box::new(item));
        }
    }

    fn pack(&self) -> Vec<u8> {
        let (mut words, mut items) = (vec![self.len()], Vec::new());
        for item in self.iter() {
            words.push((1 + self.len()) * OFFSET_BYTES + items.len());
            items.extend(pack(item));
        }
        words.into_iter().flat_map(|word| (word as u32).to_le_bytes()).chain(items).collect()
    }

    fn unpack(packed: &'static [u8]) -> LazyList<T> {
        let len = word(packed, 0);
        LazyList { pages: (0..len.div_ceil(PAGE)).map(|_| OnceLock::new()).collect(), len, packed }
    }
}

impl<T: DeserializeOwned> Index<usize> for LazyList<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        let unpack = || postcard::from_bytes(&self.packed[word(self.packed, 1 + index)..]).expect(SAME_BUILD);
        assert!(index < self.len);
        self.slot(index).get_or_init(|| Box::new(unpack()))
    }
}

fn pack(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("every part of a rule can be packed")
}

#[derive(Serialize, Deserialize)]
struct Packed<'a> {
    families: &'a [u8],
    rules: &'a [u8],
    tree: &'a [u8],
    leads: &'a [u8],
    tests: &'a [u8],
    permutes: &'a [u8],
}

impl RuleSet {
    /// All but the sources. Only the same build of eqfold can read it.
    #[doc(hidden)]
    pub fn pack(&self) -> Vec<u8> {
        pack(&Packed {
            families: &self.families.pack(),
            rules: &self.rules.pack(),
            tree: &self.tree.0,
            leads: &self.leads.0,
            tests: &self.tests.pack(),
            permutes: &self.permutes.pack(),
        })
    }

    pub(crate) fn unpack(sources: Vec<Source>, bytes: &'static [u8]) -> RuleSet {
        let Packed { families, rules, tree, leads, tests, permutes } =
            postcard::from_bytes(bytes).expect(SAME_BUILD);
        let (families, rules) = (LazyList::unpack(families), LazyList::unpack(rules));
        let (tests, permutes) = (LazyList::unpack(tests), LazyList::unpack(permutes));
        RuleSet {
            sources,
            families,
            rules,
            tests,
            permutes,
            tree: Tree(tree.into()),
            leads: Tree(leads.into()),
        }
    }
}
