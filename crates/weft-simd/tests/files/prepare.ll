declare i32 @__weft_item(i32) memory(none)
declare i64 @__weft_global_id(i32) memory(none)
declare void @escape(ptr)

; An id that the back end should have expressed by `item` must not pass for uniform.
; after: check-primitives raw_id
; check: error: the vectoriser cannot answer the primitive GlobalId
define void @raw_id(ptr %out) {
  %id = call i64 @__weft_global_id(i32 0)
  store i64 %id, ptr %out
  ret void
}

; after: drop-hints hinted
; not: llvm.assume
; check: store i1
define void @hinted(ptr %out, i1 %known) {
  call void @llvm.assume(i1 %known)
  store i1 %known, ptr %out
  ret void
}

; A copy of known size becomes loads and then stores. One of unknown size stays.
; after: expand-copies copies
; check: load i32
; check: load i32
; check: store i32
; check: store i32
; not: i64 8, i1 false
; check: call void @llvm.memcpy
define void @copies(ptr %to, ptr %from, i64 %size) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %to, ptr align 4 %from, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %from, ptr align 4 %to, i64 %size, i1 false)
  ret void
}

; after: scalarise pairs
; not: x float>
; check: fmul float
; check: fmul float
; not: x float>
define void @pairs(ptr %at) {
  %pair = load <2 x float>, ptr %at
  %squares = fmul <2 x float> %pair, %pair
  store <2 x float> %squares, ptr %at
  ret void
}

; The same element of all lanes lies side by side, so the next lane is 4 bytes on.
; after: interleave-private table
; not: alloca
; check: $(lane=%\d+) = call i32 @__weft_lane()
; nextln: mul nuw nsw i32 $lane, 4
define void @table(ptr %out, i64 %write, i64 %read) {
  %slots = alloca [16 x i32], align 4
  %to = getelementptr i32, ptr %slots, i64 %write
  store i32 1, ptr %to
  %from = getelementptr i32, ptr %slots, i64 %read
  %value = load i32, ptr %from
  store i32 %value, ptr %out
  ret void
}

; A variable whose address escapes keeps its layout, so the next lane is 64 bytes on.
; after: interleave-private escaping
; not: alloca
; check: @__weft_lane()
; check: mul i64 $(=%\d+), 64
define void @escaping() {
  %slots = alloca [16 x i32], align 4
  call void @escape(ptr %slots)
  ret void
}

; On the scalar path, a vector that is only taken apart and put together becomes a variable for each member.
; after: scalar-path swapped lanes=1
; not: phi <2 x i32>
; check: phi i32
; nextln: phi i32
define void @swapped(ptr %at) {
entry:
  %start = load <2 x i32>, ptr %at
  br label %step
step:
  %state = phi <2 x i32> [%start, %entry], [%next, %step]
  %a = extractelement <2 x i32> %state, i32 0
  %b = extractelement <2 x i32> %state, i32 1
  %sum = add i32 %a, %b
  %half = insertelement <2 x i32> poison, i32 %b, i32 0
  %next = insertelement <2 x i32> %half, i32 %sum, i32 1
  %again = icmp ult i32 %sum, 1000
  br i1 %again, label %step, label %end
end:
  store <2 x i32> %next, ptr %at
  ret void
}

; after: natural-loops two_entries
; check: irr.guard
define void @two_entries(ptr %at, i1 %first) {
  br i1 %first, label %a, label %b
a:
  %x = load volatile i1, ptr %at
  br i1 %x, label %b, label %end
b:
  %y = load volatile i8, ptr %at
  %again = icmp eq i8 %y, 3
  br i1 %again, label %a, label %end
end:
  ret void
}

; Eight steps along each lane's own row make a run of 32 bytes.
; after: unroll-row-walks row_sum hot
; check: phi float
; check: load float
; check: load float
; check: load float
; check: load float
; check: load float
; check: load float
; check: load float
; check: load float
; not: load float
define void @row_sum(ptr %out, ptr %in) {
entry:
  %item = call i32 @__weft_item(i32 0)
  %row = zext i32 %item to i64
  br label %step
step:
  %k = phi i64 [0, %entry], [%next, %step]
  %sum = phi float [0.0, %entry], [%more, %step]
  %at = getelementptr [1024 x float], ptr %in, i64 %row, i64 %k
  %term = load float, ptr %at
  %more = fadd float %sum, %term
  %next = add nuw nsw i64 %k, 1
  %done = icmp eq i64 %next, 1024
  br i1 %done, label %end, label %step
end:
  %to = getelementptr float, ptr %out, i64 %row
  store float %more, ptr %to
  ret void
}
