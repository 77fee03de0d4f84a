//! Which cards become devices.

use weft_abi::gpu::OLDEST_SM;

use crate::driver::nvml::{self, Card};
use crate::driver::visible_cards;

/// The usable cards, and a sentence on each reason why there are not more.
pub fn survey() -> (Vec<Card>, Vec<String>) {
    let all = match nvml::cards() {
        Ok(all) => all,
        Err(reason) => return (Vec::new(), vec![reason]),
    };
    let (mut usable, mut reasons) = (Vec::new(), Vec::new());
    let visible = match std::env::var("CUDA_VISIBLE_DEVICES") {
        Ok(list) if counts_by_speed(&all, &list) => match visible_cards() {
            Ok(uuids) => {
                uuids.iter().filter_map(|uuid| all.iter().find(|card| card.uuid_bytes() == *uuid)).cloned().collect()
            }
            Err(failure) => return (Vec::new(), vec![format!("CUDA did not start: {failure}")]),
        },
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

/// Whether `list` names a card by its place in an order that only CUDA knows. By default CUDA puts the fastest first,
/// by a rule of its own, and those that are alike in the order of the PCI bus.
fn counts_by_speed(all: &[Card], list: &str) -> bool {
    let model = |card: &Card| (card.name.clone(), card.sm, card.cores, card.megahertz);
    let has_index = list.split(',').any(|entry| entry.trim().parse().is_ok_and(|index: usize| index < all.len()));
    let is_by_bus = std::env::var("CUDA_DEVICE_ORDER").is_ok_and(|order| order == "PCI_BUS_ID");
    has_index && !is_by_bus && all.iter().any(|card| model(card) != model(&all[0]))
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
