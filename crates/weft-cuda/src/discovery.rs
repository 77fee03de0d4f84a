//! Which cards become devices.

use weft_abi::gpu::OLDEST_SM;

use crate::driver::nvml::{self, Card};

/// The usable cards, and a sentence on each reason why there are not more.
pub fn survey() -> (Vec<Card>, Vec<String>) {
    let all = match nvml::cards() {
        Ok(all) => all,
        Err(reason) => return (Vec::new(), vec![reason]),
    };
    let (mut usable, mut reasons) = (Vec::new(), Vec::new());
    let visible = match std::env::var("CUDA_VISIBLE_DEVICES") {
        Ok(list) => select(&all, &list),
        Err(_) => all.clone(),
    };
    if all.is_empty() {
        reasons.push("the NVIDIA driver finds no card".into());
    } else if visible.len() < all.len() {
        reasons.push(format!("CUDA_VISIBLE_DEVICES hides {} of {} cards", all.len() - visible.len(), all.len()));
    }
    for card in visible {
        if card.sm < OLDEST_SM {
            reasons.push(format!("{} is sm_{}, and Weft needs sm_{OLDEST_SM} or later", card.name, card.sm));
        } else if card.partitioned {
            reasons.push(format!("{} is in MIG mode, which Weft does not support", card.name));
        } else {
            usable.push(card);
        }
    }
    (usable, reasons)
}

/// As CUDA reads the list: indices or starts of UUIDs, up to the first entry that names no card.
fn select(all: &[Card], list: &str) -> Vec<Card> {
    let find = |entry: &str| match entry.parse::<usize>() {
        Ok(index) => all.get(index),
        Err(_) => all.iter().find(|card| entry.len() > "GPU-".len() && card.uuid.starts_with(entry)),
    };
    let mut chosen = Vec::new();
    for card in list.split(',').map(str::trim).map_while(find) {
        if !chosen.contains(card) {
            chosen.push(card.clone());
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_visible_list_ends_at_its_first_bad_entry() {
        let all = ["GPU-aa11", "GPU-bb22", "GPU-cc33"].map(|uuid| Card { uuid: uuid.into(), ..Card::default() });
        let uuids = |list| select(&all, list).into_iter().map(|card| card.uuid).collect::<Vec<_>>();
        assert_eq!(uuids("2, 0"), ["GPU-cc33", "GPU-aa11"]);
        assert_eq!(uuids("GPU-b,-1,0"), ["GPU-bb22"]);
        assert!(uuids("").is_empty());
    }
}
