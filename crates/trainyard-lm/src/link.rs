//! The last step of building: what an n-gram takes from the shorter ones.

use crate::table::{CONTEXT, Key, LOG10, SUFFIX, WORD};
use crate::{Model, State};

/// Stands for the probability of a context that was pruned, until [`link`] works that out.
pub(crate) const PRUNED: u32 = f32::NAN.to_bits();
/// Slots that take each step together, so that their waits for memory overlap.
const PART_SLOTS: usize = 2048;

/// Gives a table's n-grams their suffixes, and pruned contexts the probability that backing off
/// gives them. The shorter n-grams must be complete.
pub(crate) fn link(model: &mut Model, index: usize) {
    let (mut slots, mut keys) = (Vec::new(), Vec::<Key>::new());
    let mut backed_off: Vec<(f32, State)> = Vec::new();
    // Most suffixes are one word shorter, so their contexts are two words shorter.
    let first_context = index.checked_sub(2).map_or(0, |below| model.tables[below].first_node);
    let all_slots = model.tables[index].slots();
    for start in (0..all_slots).step_by(PART_SLOTS) {
        let (table, end) = (&model.tables[index], all_slots.min(start + PART_SLOTS));
        slots.clear();
        slots.extend((start as u32..end as u32).filter(|&slot| table.is_in_use(slot)));
        backed_off.clear();
        let back_off = |&slot: &u32| model.back_off(index + 1, table.slot(slot)[CONTEXT]);
        backed_off.extend(slots.iter().map(back_off));
        keys.clear();
        for (&slot, &(_, shorter)) in slots.iter().zip(&backed_off) {
            keys.push((shorter.0.wrapping_sub(first_context), table.slot(slot)[WORD]));
        }
        for (at, (&slot, &(backoff, shorter))) in slots.iter().zip(&backed_off).enumerate() {
            if let Some(suffixes) = model.tables[..index].last() {
                suffixes.prefetch(&keys[at..]);
            }
            let (log10, suffix) = model.score(shorter, keys[at].1);
            let fields = model.tables[index].slot_mut(slot);
            if fields[LOG10] == PRUNED {
                fields[LOG10] = (log10 + backoff).clamp(f32::MIN, 0.0).to_bits();
            }
            if let Some(field) = fields.get_mut(SUFFIX) {
                *field = suffix.0;
            }
        }
    }
}
