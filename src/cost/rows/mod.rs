//! The rows of a cost table, in one run of bytes that is read where it lies.
//!
//! The build script packs the built-in tables, since parsing one takes longer than optimizing a small module.

mod form;
mod price;
mod row;

use std::borrow::Cow;

pub use form::{Form, Fusion, Permute, Variant};
pub use price::{Cost, Price, UNIT, units};
pub use row::Row;
use row::{SLOTS, slot};

use crate::ir::Type;

const WORD: usize = size_of::<u32>();
const PRICE: usize = 4 * WORD;

/// A word for each [`Form`] tells where its row starts, or is zero. A row has a byte for each type, with the
/// number of its price from one up or else zero, and then those prices.
#[derive(Debug)]
pub struct Rows(pub Cow<'static, [u8]>);

impl Default for Rows {
    fn default() -> Rows {
        Rows(vec![0; Form::COUNT * WORD].into())
    }
}

impl Rows {
    pub fn set(&mut self, form: Form, row: &Row) {
        let (bytes, mut prices) = (self.0.to_mut(), Vec::new());
        let start = bytes.len() as u32;
        bytes[form.index() * WORD..][..WORD].copy_from_slice(&start.to_le_bytes());
        let mut number = |price| {
            if !prices.contains(&price) {
                prices.push(price);
            }
            1 + prices.iter().take_while(|&&known| known != price).count() as u8
        };
        bytes.extend(row.0.map(|price| price.map_or(0, &mut number)));
        for Price { latency, throughput, instructions, bytes: size } in prices {
            bytes.extend([latency, throughput, instructions, size].map(u32::to_le_bytes).as_flattened());
        }
    }

    pub fn row(&self, form: Form) -> Option<Row> {
        let start = self.start(form)?;
        Some(Row(std::array::from_fn(|slot| self.price_at(start, slot))))
    }

    pub fn price(&self, form: Form, ty: Type) -> Option<Price> {
        self.price_at(self.start(form)?, slot(ty)?)
    }

    pub fn has(&self, form: Form) -> bool {
        self.start(form).is_some()
    }

    fn start(&self, form: Form) -> Option<usize> {
        Some(u32::from_le_bytes(self.0.as_chunks().0[form.index()]) as usize).filter(|&start| start != 0)
    }

    fn price_at(&self, start: usize, slot: usize) -> Option<Price> {
        let number = usize::from(self.0[start + slot]).checked_sub(1)?;
        let (words, _) = self.0[start + SLOTS + number * PRICE..][..PRICE].as_chunks();
        let [latency, throughput, instructions, bytes] =
            std::array::from_fn(|at| u32::from_le_bytes(words[at]));
        Some(Price { latency, throughput, instructions, bytes })
    }
}
