//! What the compiler tells the driver about an executable program.

use serde::{Deserialize, Serialize};

/// An executable program's interface.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProgramInfo {
    /// The user's kernels, then those the compiler made. Everything else names a kernel by its index here.
    pub kernels: Vec<KernelInfo>,
    pub globals: Globals,
    /// The literals that `printf` records name by index: formats and the arguments of `%s`.
    pub strings: Vec<Vec<u8>>,
}

/// The program-scope variables, as one block that each device allocates once a program.
///
/// Kernels are compiled one at a time, so their shared state cannot live in their code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Globals {
    pub size: u64,
    pub align: u64,
    /// The block's first bytes; the rest are zero.
    #[serde(with = "serde_bytes")]
    pub initial: Vec<u8>,
    /// Offsets of the 64-bit words to which the block's address must be added.
    pub relocations: Vec<u64>,
    /// The variables that the host may read and write.
    pub host_variables: Vec<HostVariable>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostVariable {
    pub name: String,
    /// In the block.
    pub offset: u64,
    pub size: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelInfo {
    pub name: String,
    pub role: KernelRole,
    pub args: Vec<ArgInfo>,
    /// The size of the argument block that holds every [`ArgInfo::offset`].
    pub args_size: u32,
    /// Whether the arguments' names and types may be queried.
    pub has_arg_info: bool,
    /// The text of `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
    pub required_local_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// The sub-groups that a group must have. Only SPIR-V can say.
    pub required_sub_groups: Option<u32>,
    /// Whether a local size that the application gives must divide the global size.
    pub checks_local_size: bool,
    /// Whether every launch has whole groups. A kernel that cannot tell may get short ones from the driver's own choice.
    pub uniform_groups: bool,
    /// Bytes of the kernel's own `local` variables. They start local memory; `local` arguments follow.
    pub local_size: u64,
    /// Bytes of private arrays of one work-item, before optimisation.
    pub private_size: u64,
    /// The blocks that this kernel or its descendants may enqueue or query.
    pub blocks: Vec<u32>,
    pub uses: Uses,
    /// False under `-cl-opt-disable`.
    pub optimise: bool,
    /// True under `-cl-denorms-are-zero`.
    pub flush_denormals: bool,
    /// True under `-g`.
    pub debug: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum KernelRole {
    #[default]
    User,
    /// The body of an `enqueue_kernel`. Its arguments are a pointer to the block literal, then `local` pointers.
    Block,
    /// Constructs program-scope objects. It runs once, on one work-item, before any other kernel.
    Constructor,
}

/// What a kernel, with all that it calls, needs of the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Uses {
    pub printf: bool,
    /// Any function on device queues or device events.
    pub device_enqueue: bool,
    pub sub_groups: bool,
    /// Barriers, work-group functions or local memory.
    pub work_group: bool,
    /// Anything that shows how the work-items are grouped.
    pub grouping: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArgInfo {
    pub kind: ArgKind,
    /// Where the value lies in the argument block, aligned for its type. All kinds but `Value` take 8 bytes.
    pub offset: u32,
    pub size: u32,
    pub name: String,
    pub type_name: String,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

/// An argument's kind, and what its slot in the argument block holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgKind {
    /// The value itself: a scalar, a vector or a struct.
    Value,
    /// A device address.
    Global,
    /// A device address.
    Constant,
    /// A byte offset from the start of local memory, a multiple of [`crate::launch::LOCAL_ALIGN`].
    Local,
    /// The device address of a [`crate::launch::ImageDescriptor`].
    Image(ImageKind, Access),
    /// The `CLK_*` bits that OpenCL C gives a sampler.
    Sampler,
    /// The device address of the pipe's header.
    Pipe(Access),
    /// The device's own handle of an on-device queue.
    Queue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageKind {
    D1,
    D1Array,
    D1Buffer,
    D2,
    D2Array,
    D2Depth,
    D2ArrayDepth,
    D3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}
