//! Extraction as a plain combinatorial problem, and branch and bound over it.

use smallvec::SmallVec;

/// One way to meet a goal.
#[derive(Clone, Debug)]
pub struct Way<T> {
    pub cost: u64,
    /// The goals that must then be met too.
    pub needs: SmallVec<[usize; 4]>,
    pub label: T,
}

/// The ways to meet each goal. A cover picks one for goal 0 and for each goal that a pick needs, with no
/// cycle. Each pick is paid for once.
pub type Goals<T> = Vec<Vec<Way<T>>>;

/// For each goal that is needed, the place of its way.
pub type Cover = Vec<Option<usize>>;

/// The cheapest cover that costs less than `bound`, and whether the search ended within `steps` picks.
/// If it did not, the cover is the best that it saw.
pub fn cheapest<T>(goals: &Goals<T>, bound: u64, steps: usize) -> (Option<Cover>, bool) {
    let floors = floors(goals);
    let useful: Vec<_> = goals.iter().map(|ways| useful(ways, &floors, bound)).collect();
    let least = |(ways, useful): (&Vec<Way<T>>, &Vec<usize>)| useful.iter().map(|&way| ways[way].cost).min();
    let mut search = Search {
        goals,
        least: goals.iter().zip(&useful).map(|pair| least(pair).unwrap_or(0)).collect(),
        useful: &useful,
        floors,
        picks: vec![None; goals.len()],
        open: vec![(0, 0)],
        visited: Vec::new(),
        best: None,
        bound,
        steps,
    };
    search.extend(0);
    (search.best, search.steps > 0)
}

/// For each goal, the cost of the dearest chain of picks that no cover of it can avoid.
fn floors<T>(goals: &Goals<T>) -> Vec<u64> {
    let mut floors = vec![u64::MAX; goals.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (goal, ways) in goals.iter().enumerate().rev() {
            let least = ways.iter().map(|way| way.floor(&floors)).min().unwrap_or(u64::MAX);
            changed |= least < std::mem::replace(&mut floors[goal], least);
        }
    }
    floors
}

impl<T> Way<T> {
    fn floor(&self, floors: &[u64]) -> u64 {
        self.cost.saturating_add(self.needs.iter().map(|&need| floors[need]).max().unwrap_or(0))
    }

    fn is_as_good_as(&self, other: &Way<T>) -> bool {
        self.cost <= other.cost && self.needs.iter().all(|need| other.needs.contains(need))
    }
}

/// The places of the ways that are worth trying, the most promising first.
fn useful<T>(ways: &[Way<T>], floors: &[u64], bound: u64) -> Vec<usize> {
    let mut order: Vec<usize> = (0..ways.len()).filter(|&way| ways[way].floor(floors) < bound).collect();
    order.sort_by_key(|&way| (ways[way].floor(floors), ways[way].needs.len()));
    let mut kept: Vec<usize> = Vec::new();
    for way in order {
        if !kept.iter().any(|&better| ways[better].is_as_good_as(&ways[way])) {
            kept.push(way);
        }
    }
    kept
}

struct Search<'a, T> {
    goals: &'a Goals<T>,
    useful: &'a [Vec<usize>],
    floors: Vec<u64>,
    /// The cost of each goal's cheapest way.
    least: Vec<u64>,
    picks: Cover,
    /// The goals that are needed and have no pick, each with the cost of a chain of picks that needs it.
    open: Vec<(usize, u64)>,
    visited: Vec<usize>,
    best: Option<Cover>,
    bound: u64,
    steps: usize,
}

impl<T> Search<'_, T> {
    /// Tries each way to complete the picks so far, which cost `paid`.
    fn extend(&mut self, paid: u64) {
        if paid + self.open.iter().map(|&(goal, _)| self.least[goal]).sum::<u64>() >= self.bound {
            return;
        }
        let Some((goal, above)) = self.open.pop() else {
            (self.best, self.bound) = (Some(self.picks.clone()), paid);
            return;
        };
        let (goals, useful, others) = (self.goals, self.useful, self.open.len());
        for &place in &useful[goal] {
            let way = &goals[goal][place];
            if self.steps == 0 || above.saturating_add(way.floor(&self.floors)) >= self.bound {
                break;
            }
            self.steps -= 1;
            self.visited.clear();
            if way.needs.iter().any(|&need| self.leads(need, goal)) {
                continue;
            }
            self.picks[goal] = Some(place);
            for &need in &way.needs {
                if self.picks[need].is_none() && self.open.iter().all(|&(open, _)| open != need) {
                    self.open.push((need, above + way.cost));
                }
            }
            self.extend(paid + way.cost);
            self.open.truncate(others);
            self.picks[goal] = None;
        }
        self.open.push((goal, above));
    }

    /// Whether the picks lead from one goal to another.
    fn leads(&mut self, from: usize, to: usize) -> bool {
        let Some(pick) = self.picks[from].filter(|_| !self.visited.contains(&from)) else {
            return from == to;
        };
        self.visited.push(from);
        let goals = self.goals;
        goals[from][pick].needs.iter().any(|&need| self.leads(need, to))
    }
}
