//! Making and reading constants.

use llvm_sys::core::*;

use crate::names::*;
use crate::value::raw_values;
use crate::{Type, Value, raw_context, text};

unsafe extern "C" {
    // llvm-sys 221 declares the size by value, but `llvm-c/Core.h` takes a pointer.
    fn LLVMGetRawDataValues(value: llvm_sys::prelude::LLVMValueRef, size: *mut usize) -> *const std::ffi::c_char;
}

impl Type {
    /// An integer, truncated to fit; in each element of a vector.
    pub fn const_int(self, value: i64) -> Value {
        let scalar = self.scalar();
        let unused = 64u32.saturating_sub(scalar.bits());
        self.spread(Value(ffi!(LLVMConstInt(scalar.0, (value << unused >> unused) as u64, 1))))
    }

    /// A floating-point number; in each element of a vector.
    pub fn const_float(self, value: f64) -> Value {
        self.spread(Value(ffi!(LLVMConstReal(self.scalar().0, value))))
    }

    fn spread(self, scalar: Value) -> Value {
        if self.is_vector() { Value::const_vector(&vec![scalar; self.count() as usize]) } else { scalar }
    }

    pub fn zero(self) -> Value {
        Value(ffi!(LLVMConstNull(self.0)))
    }

    pub fn ones(self) -> Value {
        Value(ffi!(LLVMConstAllOnes(self.0)))
    }

    pub fn undef(self) -> Value {
        Value(ffi!(LLVMGetUndef(self.0)))
    }

    pub fn poison(self) -> Value {
        Value(ffi!(LLVMGetPoison(self.0)))
    }
}

impl Value {
    pub fn bool(value: bool) -> Self {
        Type::i1().const_int(value.into())
    }

    pub fn i32(value: i32) -> Self {
        Type::i32().const_int(value.into())
    }

    pub fn i64(value: i64) -> Self {
        Type::i64().const_int(value)
    }

    pub fn const_vector(elements: &[Value]) -> Self {
        assert!(
            !elements.is_empty() && elements.iter().all(|element| element.is_constant()),
            "{elements:?} are no vector"
        );
        Self(ffi!(LLVMConstVector(raw_values(elements), elements.len() as u32)))
    }

    /// An array of `i8`, with no terminator added.
    pub fn const_bytes(bytes: &[u8]) -> Self {
        Self(ffi!(LLVMConstStringInContext2(raw_context(), bytes.as_ptr().cast(), bytes.len(), 1)))
    }

    /// A constant pointer in another address space, or as an integer; or the reverse.
    pub fn const_cast(self, to: Type) -> Self {
        Self(match (self.ty().is_ptr(), to.is_ptr()) {
            _ if self.ty() == to => self.0,
            (true, true) => ffi!(LLVMConstAddrSpaceCast(self.raw_constant(), to.0)),
            (true, false) => ffi!(LLVMConstPtrToInt(self.raw_constant(), to.0)),
            (false, true) => ffi!(LLVMConstIntToPtr(self.raw_constant(), to.0)),
            (false, false) => ffi!(LLVMConstBitCast(self.raw_constant(), to.0)),
        })
    }

    pub fn const_gep(self, source: Type, indices: &[Value]) -> Self {
        Self(ffi!(LLVMConstGEP2(source.0, self.raw_constant(), raw_values(indices), indices.len() as u32)))
    }

    fn is_small_int(self) -> bool {
        self.kind() == LLVMConstantIntValueKind && (1..=64).contains(&self.ty().bits())
    }

    /// A constant integer, sign-extended.
    pub fn as_int(self) -> Option<i64> {
        self.is_small_int().then(|| ffi!(LLVMConstIntGetSExtValue(self.0)))
    }

    /// A constant integer, zero-extended.
    pub fn as_uint(self) -> Option<u64> {
        self.is_small_int().then(|| ffi!(LLVMConstIntGetZExtValue(self.0)))
    }

    /// A constant integer of any width, zero-extended, or `u64::MAX` if it is larger.
    pub fn saturating_uint(self) -> Option<u64> {
        let is_number = self.kind() == LLVMConstantIntValueKind && self.ty().is_int();
        is_number.then(|| ffi!(crate::shim::weft_saturating_uint(self.0)))
    }

    /// The memory of a constant array or vector of numbers, unless they are all zero.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        matches!(self.kind(), LLVMConstantDataArrayValueKind | LLVMConstantDataVectorValueKind).then(|| {
            let mut length = 0;
            let data = ffi!(LLVMGetRawDataValues(self.0, &mut length));
            text::bytes(data, length)
        })
    }

    /// A member of a constant vector, array or struct.
    pub fn const_member(self, index: u32) -> Option<Self> {
        self.is_constant().then(|| Self::from_raw(ffi!(LLVMGetAggregateElement(self.0, index))))?
    }

    pub fn is_zero(self) -> bool {
        ffi!(LLVMIsNull(self.0)) != 0
    }

    /// True for `poison` too.
    pub fn is_undef(self) -> bool {
        ffi!(LLVMIsUndef(self.0)) != 0
    }

    pub fn is_const_expr(self) -> bool {
        self.kind() == LLVMConstantExprValueKind
    }
}
