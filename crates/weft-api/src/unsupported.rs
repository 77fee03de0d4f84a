//! What fills the dispatch slots of extensions that Weft lacks, since loaders call through a slot without looking.

use std::ffi::c_void;

use weft_runtime::cl::*;
use weft_runtime::{Context, Result, fail};

use crate::ffi::Handle;

type Created = Result<*mut c_void>;

type Opaque = *mut c_void;

// Those that return an object and that exist on Linux.
entry_points! {
    clCreateFromGLBuffer => |context, _: cl_mem_flags, _: cl_GLuint| no_graphics(context),
    clCreateFromGLRenderbuffer => |context, _: cl_mem_flags, _: cl_GLuint| no_graphics(context),
    clCreateFromGLTexture => from_texture,
    clCreateFromGLTexture2D => from_texture,
    clCreateFromGLTexture3D => from_texture,
    clCreateEventFromGLsyncKHR => |context, _: Opaque| no_graphics(context),
    clCreateFromEGLImageKHR => |context, _: Opaque, _: Opaque, _: cl_mem_flags, _: *const isize| no_graphics(context),
    clCreateEventFromEGLSyncKHR => |context, _: Opaque, _: Opaque| no_graphics(context),
}

fn from_texture(context: Handle<Context>, _: cl_mem_flags, _: cl_GLenum, _: cl_GLint, _: cl_GLuint) -> Created {
    no_graphics(context)
}

fn no_graphics(_: Handle<Context>) -> Created {
    fail!(CL_INVALID_CONTEXT, "Weft shares no objects with OpenGL or EGL")
}

/// Serves all that return an error code.
pub extern "C" fn any_other() -> cl_int {
    CL_INVALID_OPERATION
}
