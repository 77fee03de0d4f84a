//! What is known of a function. Nothing here changes it.

pub mod access;
pub mod guess;
pub mod intrinsic;
mod joins;
pub mod operation;
pub mod primitive;
pub mod rare;
pub mod shape;
pub mod slope;

use weft_ir::cfg::Cfg;
use weft_llvm::{Module, Value};

use self::access::Accesses;
use self::guess::Guesses;
use self::shape::Shapes;
use crate::tile::Tile;

/// All the analyses of a prepared function, for one direction and number of lanes.
pub struct Facts {
    pub cfg: Cfg,
    pub shapes: Shapes,
    pub guesses: Guesses,
    pub accesses: Accesses,
}

impl Facts {
    /// For a function whose arguments all lanes share.
    pub fn new(module: &Module, function: Value, tile: &Tile) -> Result<Self, String> {
        Self::with_arguments(module, function, tile, &[])
    }

    /// `steps` has the step from lane to lane of the first arguments, where they have one.
    pub fn with_arguments(
        module: &Module,
        function: Value,
        tile: &Tile,
        steps: &[Option<i64>],
    ) -> Result<Self, String> {
        let cfg = Cfg::new(function).ok_or("a loop still has several entries")?;
        let shapes =
            Shapes::new(&cfg, module.layout(), tile.dim, function.params().into_iter().zip(steps.iter().copied()));
        let guesses = Guesses::new(&cfg, &shapes, tile.lanes);
        let accesses = Accesses::new(&cfg, &shapes, &guesses);
        Ok(Self { cfg, shapes, guesses, accesses })
    }
}
