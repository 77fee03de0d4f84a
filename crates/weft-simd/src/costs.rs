//! The numbers by which the plan is priced. A target supplies them.

/// Issue slots: a simple scalar instruction takes one, and a core has [`Costs::slots_per_cycle`].
pub type Slots = f64;
/// Clock cycles from an instruction's operands to its result.
pub type Cycles = f64;
/// A multiplier.
pub type Factor = f64;
/// A part of the whole, from 0 to 1.
pub type Share = f64;

/// What a machine's work costs, and what the model assumes where it cannot know.
#[derive(Clone, Copy, Debug)]
pub struct Costs {
    pub slots_per_cycle: Slots,
    /// The instructions that a core looks ahead over, for work that does not wait.
    pub reorder_window: f64,
    pub operations: OperationCosts,
    pub memory: MemoryCosts,
    pub vectors: VectorCosts,
    pub latencies: LatencyCosts,
    pub assumptions: Assumptions,
}

/// Operations on one register. Those that are not named take one slot, or none if they emit no code.
#[derive(Clone, Copy, Debug)]
pub struct OperationCosts {
    /// Address arithmetic and integer casts, which mostly fold into their users.
    pub foldable: Slots,
    pub division: Slots,
    pub division_by_constant: Slots,
    /// A floating-point division or square root.
    pub root: Slots,
    /// From a real number to the nearest integer in range: a conversion, and the tests around it.
    pub saturating_cast: Slots,
    pub atomic: Slots,
    /// One thread runs a whole group, so this is a load, an operation and a store.
    pub local_atomic: Slots,
    /// A barrier or a yield.
    pub wait: Slots,
    /// A call of a function that the back end replaces with a few instructions.
    pub back_end_call: Slots,
    /// Calling a function and returning, without its body.
    pub call: Slots,
    /// Moving on to the next work-item on the scalar path.
    pub next_item: Slots,
    /// Moving on to the next tile.
    pub next_tile: Slots,
}

#[derive(Clone, Copy, Debug)]
pub struct MemoryCosts {
    pub scalar_access: Slots,
    /// For each register of a wide access.
    pub wide_access: Slots,
    /// For each lane that moves a run of its own.
    pub run_per_lane: Slots,
    pub gather_per_lane: Slots,
    /// A scatter against a gather.
    pub scatter: Factor,
    /// Sorting one vector out of the runs of a transposed access.
    pub transpose: Slots,
    /// Testing a guessed stride.
    pub stride_test: Slots,
    /// Starting on another stretch of memory, which a loop's longer rows do less often.
    pub new_short_row: Slots,
    /// The same, for a row that is long already or follows no pattern.
    pub new_long_row: Slots,
    /// A scalar step down a column, which misses the first cache.
    pub column_step: Slots,
    /// The same where each step reaches another page, so that no prefetcher follows.
    pub page_step: Slots,
    pub page_bytes: u64,
    /// A scalar branch on a load at an unforeseeable place: it is often mispredicted, and then nothing hides the miss.
    pub probe: Slots,
    /// The bytes that a copy moves with one load and one store.
    pub copy_step_bytes: u64,
    /// The loads and stores of a copy whose size is unknown.
    pub unknown_copy_steps: u64,
    pub line_bytes: u32,
    /// Hardware prefetches strides below this many bytes.
    pub prefetched_stride_bytes: u64,
    /// The iterations that a software prefetch runs ahead.
    pub prefetch_iterations: i64,
}

#[derive(Clone, Copy, Debug)]
pub struct VectorCosts {
    /// A vector operation against a scalar one: fewer of them issue in a cycle.
    pub operation: Factor,
    /// Dividing a register of 64-bit integers by a floating-point reciprocal.
    pub wide_division: Slots,
    /// Making the masks of a branch on which lanes disagree.
    pub divergent_branch: Slots,
    /// Taking one lane's operands out of vectors and putting its result back.
    pub lane_transfer: Slots,
    /// The same as [`OperationCosts::call`], for a vector version: no vector register outlives the call.
    pub call: Slots,
    /// For each register too many that lives through a loop, in each iteration.
    pub spill: Slots,
    /// What that costs more if it changes in the loop, and so is stored as well as loaded.
    pub spilled_variable: Slots,
    /// The registers that hold constants and masks.
    pub reserved_registers: f64,
    /// Each part needs a register for what it is working on, up to this many.
    pub most_working_registers: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct LatencyCosts {
    pub load: Cycles,
    /// A gather, and what each of its lanes adds.
    pub gather: Cycles,
    pub gather_per_lane: Cycles,
    pub store: Cycles,
    /// Any division, or a square root.
    pub division: Cycles,
    pub wide_vector_division: Cycles,
    pub integer_multiply: Cycles,
    pub vector_integer_multiply: Cycles,
    /// A floating-point addition or comparison.
    pub float_add: Cycles,
    /// Any other floating-point operation.
    pub float_multiply: Cycles,
    /// The most for all the rest.
    pub other: Cycles,
}

#[derive(Clone, Copy, Debug)]
pub struct Assumptions {
    /// The iterations of a loop.
    pub trips: f64,
    /// How often one side of a branch runs.
    pub taken: Share,
    /// The same where lanes disagree, so that one lane is enough.
    pub taken_by_any_lane: Share,
    /// The iterations of a loop's slowest lane against the mean, where data decide them.
    pub slowest_lane: Factor,
    /// What each doubling of the parts adds to that.
    pub slowest_lane_per_doubling: Factor,
    /// The same where only the work-items' ids decide.
    pub slowest_id_per_doubling: Factor,
    /// The same for each doubling of the work-items, in such a loop within another. That is mostly one walk of a tree or
    /// a table, whose steps each end the inner loop by chance, and the longest of n such runs grows as log n.
    pub slowest_walk_per_doubling: Factor,
    /// How much of a loop's chain is exposed if it both reads and writes a private array.
    pub chain_through_private: Share,
    /// The lanes of a small tile that are on, in a group range of unknown size.
    pub filled_lanes: Share,
    /// The work-items of such a range, against which a larger tile overhangs more.
    pub range_items: f64,
    /// About how many group ranges a launch is cut into.
    pub ranges_per_launch: u64,
    /// Vectors must cost less than this, against the scalar path, whose estimate is the surer one.
    pub vector_margin: Factor,
    /// Packs must leave less than this of the usual shuffles.
    pub pack_margin: Share,
}

impl Costs {
    /// The x86-64 cores of recent years.
    pub const X86: Self = Self {
        slots_per_cycle: 3.0,
        reorder_window: 160.0,
        operations: OperationCosts {
            foldable: 0.3,
            division: 16.0,
            division_by_constant: 4.0,
            root: 10.0,
            saturating_cast: 4.0,
            atomic: 40.0,
            local_atomic: 3.0,
            wait: 8.0,
            back_end_call: 2.0,
            call: 10.0,
            next_item: 2.0,
            next_tile: 6.0,
        },
        memory: MemoryCosts {
            scalar_access: 1.0,
            wide_access: 1.5,
            run_per_lane: 2.5,
            gather_per_lane: 4.0,
            scatter: 1.4,
            transpose: 6.0,
            stride_test: 2.0,
            new_short_row: 40.0,
            new_long_row: 10.0,
            column_step: 6.0,
            page_step: 18.0,
            page_bytes: 4096,
            probe: 25.0,
            copy_step_bytes: 32,
            unknown_copy_steps: 32,
            line_bytes: 64,
            prefetched_stride_bytes: 2048,
            prefetch_iterations: 4,
        },
        vectors: VectorCosts {
            operation: 1.3,
            wide_division: 30.0,
            divergent_branch: 3.0,
            lane_transfer: 3.0,
            call: 24.0,
            spill: 3.0,
            spilled_variable: 3.0,
            reserved_registers: 4.0,
            most_working_registers: 6.0,
        },
        latencies: LatencyCosts {
            load: 5.0,
            gather: 18.0,
            gather_per_lane: 1.0,
            store: 2.0,
            division: 14.0,
            wide_vector_division: 55.0,
            integer_multiply: 3.0,
            vector_integer_multiply: 10.0,
            float_add: 3.0,
            float_multiply: 4.0,
            other: 1.5,
        },
        assumptions: Assumptions {
            trips: 24.0,
            taken: 0.5,
            taken_by_any_lane: 0.8,
            slowest_lane: 1.7,
            slowest_lane_per_doubling: 0.1,
            slowest_id_per_doubling: 0.05,
            slowest_walk_per_doubling: 0.6,
            chain_through_private: 0.5,
            filled_lanes: 0.9,
            range_items: 1024.0,
            ranges_per_launch: 64,
            vector_margin: 0.9,
            pack_margin: 0.8,
        },
    };
}
