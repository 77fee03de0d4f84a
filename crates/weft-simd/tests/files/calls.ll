declare i32 @__weft_item(i32) memory(none)

define float @scaled(ptr %table, i64 %index, float %x) noinline {
  %at = getelementptr float, ptr %table, i64 %index
  %factor = load float, ptr %at
  %product = fmul float %factor, %x
  ret float %product
}

define void @count(ptr %total) noinline {
  atomicrmw add ptr %total, i32 1 monotonic
  ret void
}

; Arguments keep their shapes, so the evenly spaced index gives a plain load. No call has a lane off.
; after: promote-variables always lanes=8
; check: call <8 x float> @scaled.lanes8(ptr
; check: define internal <8 x float> @scaled.lanes8(ptr %0, i64 %1, <8 x float> %2, <8 x i1> %3)
; not: llvm.masked
; check: load <8 x float>
; after: plan always
; check: lanes: 8
; not: SerialCall
define void @always(ptr %table) {
  %item = call i32 @__weft_item(i32 0)
  %id = zext i32 %item to i64
  %x = sitofp i32 %item to float
  %y = call float @scaled(ptr %table, i64 %id, float %x)
  store float %y, ptr %table
  ret void
}

; An index from memory gets a version that gathers, under the caller's mask, and the remarks say so.
; after: promote-variables sometimes lanes=8
; check: define internal <8 x float> @scaled.lanes8(ptr %0, <8 x i64> %1, float %2, <8 x i1> %3)
; check: @llvm.masked.gather$(=.*), <8 x i1> %3,
; after: plan sometimes lanes=8
; check: Gather
define void @sometimes(ptr %table, ptr %indices) {
  %item = call i32 @__weft_item(i32 0)
  %id = zext i32 %item to i64
  %at = getelementptr i64, ptr %indices, i64 %id
  %index = load i64, ptr %at
  %valid = icmp sge i64 %index, 0
  br i1 %valid, label %use, label %end
use:
  %y = call float @scaled(ptr %table, i64 %index, float 2.0)
  store float %y, ptr %at
  br label %end
end:
  ret void
}

; A function with an atomic operation might wait for another lane, so lanes take turns.
; after: plan counted lanes=8
; check: SerialCall
; after: promote-variables counted lanes=8
; not: @count.lanes8
; check: call void @count(
define void @counted(ptr %total) {
  call void @count(ptr %total)
  ret void
}
