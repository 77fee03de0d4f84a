//! Types.

use std::fmt;

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;

use crate::names::*;
use crate::{TypeKind, raw_context, text};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(pub(crate) LLVMTypeRef);

pub(crate) fn raw_types(types: &[Type]) -> *mut LLVMTypeRef {
    types.as_ptr().cast_mut().cast()
}

impl Type {
    pub fn void() -> Self {
        Self(ffi!(LLVMVoidTypeInContext(raw_context())))
    }

    pub fn int(bits: u32) -> Self {
        Self(ffi!(LLVMIntTypeInContext(raw_context(), bits)))
    }

    pub fn i1() -> Self {
        Self::int(1)
    }

    pub fn i8() -> Self {
        Self::int(8)
    }

    pub fn i16() -> Self {
        Self::int(16)
    }

    pub fn i32() -> Self {
        Self::int(32)
    }

    pub fn i64() -> Self {
        Self::int(64)
    }

    pub fn half() -> Self {
        Self(ffi!(LLVMHalfTypeInContext(raw_context())))
    }

    pub fn float() -> Self {
        Self(ffi!(LLVMFloatTypeInContext(raw_context())))
    }

    pub fn double() -> Self {
        Self(ffi!(LLVMDoubleTypeInContext(raw_context())))
    }

    pub fn ptr(address_space: u32) -> Self {
        Self(ffi!(LLVMPointerTypeInContext(raw_context(), address_space)))
    }

    pub fn vector(self, length: u32) -> Self {
        Self(ffi!(LLVMVectorType(self.0, length)))
    }

    /// A vector of `length` elements for each 128 bits of an SVE register. [`Self::is_vector`] is false of it.
    pub fn scalable_vector(self, length: u32) -> Self {
        Self(ffi!(LLVMScalableVectorType(self.0, length)))
    }

    pub fn array(self, length: u64) -> Self {
        Self(ffi!(LLVMArrayType2(self.0, length)))
    }

    pub fn structure(fields: &[Type], packed: bool) -> Self {
        Self(ffi!(LLVMStructTypeInContext(raw_context(), raw_types(fields), fields.len() as u32, packed.into())))
    }

    pub fn function(result: Type, params: &[Type]) -> Self {
        Self(ffi!(LLVMFunctionType(result.0, raw_types(params), params.len() as u32, 0)))
    }

    pub fn kind(self) -> TypeKind {
        ffi!(LLVMGetTypeKind(self.0))
    }

    pub fn is_void(self) -> bool {
        self.kind() == LLVMVoidTypeKind
    }

    pub fn is_int(self) -> bool {
        self.kind() == LLVMIntegerTypeKind
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind(), LLVMHalfTypeKind | LLVMFloatTypeKind | LLVMDoubleTypeKind)
    }

    pub fn is_ptr(self) -> bool {
        self.kind() == LLVMPointerTypeKind
    }

    pub fn is_vector(self) -> bool {
        self.kind() == LLVMVectorTypeKind
    }

    pub fn is_array(self) -> bool {
        self.kind() == LLVMArrayTypeKind
    }

    pub fn is_struct(self) -> bool {
        self.kind() == LLVMStructTypeKind
    }

    /// The width of a number or a pointer; 0 for other types.
    pub fn bits(self) -> u32 {
        match self.kind() {
            LLVMIntegerTypeKind => ffi!(LLVMGetIntTypeWidth(self.0)),
            LLVMHalfTypeKind => 16,
            LLVMFloatTypeKind => 32,
            LLVMDoubleTypeKind | LLVMPointerTypeKind => 64,
            _ => 0,
        }
    }

    /// Of a pointer, or a vector of them.
    pub fn address_space(self) -> u32 {
        ffi!(LLVMGetPointerAddressSpace(self.scalar().raw_of_kind(&[LLVMPointerTypeKind])))
    }

    /// Of a vector or an array.
    pub fn element(self) -> Self {
        Self(ffi!(LLVMGetElementType(self.raw_of_kind(&[LLVMVectorTypeKind, LLVMArrayTypeKind]))))
    }

    /// A vector's element, or the type itself.
    pub fn scalar(self) -> Self {
        if self.is_vector() { self.element() } else { self }
    }

    /// `scalar`, or a vector of it if this type is one.
    pub fn with_scalar(self, scalar: Type) -> Self {
        if self.is_vector() { scalar.vector(self.count() as u32) } else { scalar }
    }

    /// The members of a vector, an array or a struct; 1 for other types.
    pub fn count(self) -> u64 {
        match self.kind() {
            LLVMVectorTypeKind => ffi!(LLVMGetVectorSize(self.0)).into(),
            LLVMArrayTypeKind => ffi!(LLVMGetArrayLength2(self.0)),
            LLVMStructTypeKind => ffi!(LLVMCountStructElementTypes(self.0)).into(),
            _ => 1,
        }
    }

    /// Of a vector, an array or a struct.
    pub fn member(self, index: u32) -> Self {
        assert!(!self.is_struct() || u64::from(index) < self.count(), "{self:?} has no field {index}");
        if self.is_struct() { Self(ffi!(LLVMStructGetTypeAtIndex(self.0, index))) } else { self.element() }
    }

    /// Of a struct.
    pub fn fields(self) -> Vec<Self> {
        (0..self.count() as u32).map(|index| self.member(index)).collect()
    }

    /// Of a function type.
    pub fn result(self) -> Self {
        Self(ffi!(LLVMGetReturnType(self.raw_of_kind(&[LLVMFunctionTypeKind]))))
    }

    /// Of a function type.
    pub fn params(self) -> Vec<Self> {
        let mut params = vec![self; ffi!(LLVMCountParamTypes(self.raw_of_kind(&[LLVMFunctionTypeKind]))) as usize];
        ffi!(LLVMGetParamTypes(self.0, params.as_mut_ptr().cast()));
        params
    }

    /// Of a function type.
    pub fn is_variadic(self) -> bool {
        ffi!(LLVMIsFunctionVarArg(self.raw_of_kind(&[LLVMFunctionTypeKind]))) != 0
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&text::message(ffi!(LLVMPrintTypeToString(self.0))))
    }
}
