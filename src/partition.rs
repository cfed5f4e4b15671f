//! Items that are sorted into groups as they are found to belong together.

/// Items are numbered as they are added.
pub struct Partition<T> {
    items: Vec<T>,
    /// For each item, an earlier one of its group, or itself if it is the first.
    earlier: Vec<usize>,
}

impl<T> Partition<T> {
    pub fn new() -> Partition<T> {
        Partition { items: Vec::new(), earlier: Vec::new() }
    }

    /// Adds an item to the groups of `others`, which become one.
    pub fn add(&mut self, item: T, others: impl IntoIterator<Item = usize>) -> usize {
        let number = self.items.len();
        self.items.push(item);
        self.earlier.push(number);
        for other in others {
            let (a, b) = (self.first(number), self.first(other));
            self.earlier[a.max(b)] = a.min(b);
        }
        number
    }

    fn first(&mut self, mut number: usize) -> usize {
        while self.earlier[number] != number {
            self.earlier[number] = self.earlier[self.earlier[number]];
            number = self.earlier[number];
        }
        number
    }

    /// Each in order, and all in the order of their first items.
    pub fn groups(self) -> Vec<Vec<T>> {
        let (mut groups, mut places) = (Vec::new(), Vec::<usize>::new());
        for (item, earlier) in self.items.into_iter().zip(self.earlier) {
            let place = places.get(earlier).copied().unwrap_or(groups.len());
            groups.resize_with(groups.len().max(place + 1), Vec::new);
            groups[place].push(item);
            places.push(place);
        }
        groups
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_item_joins_earlier_groups() {
        let mut partition = Partition::new();
        for (item, others) in [('a', &[][..]), ('b', &[]), ('c', &[]), ('d', &[2]), ('e', &[3, 0])] {
            partition.add(item, others.iter().copied());
        }
        assert_eq!(partition.groups(), [vec!['a', 'c', 'd', 'e'], vec!['b']]);
    }
}
