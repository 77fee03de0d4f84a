//! Built-in functions other than maths and images.

mod atomics;
mod geometric;
mod integer;
mod memory;
mod pipes;
mod relational;
mod sub_groups;
mod work_groups;
