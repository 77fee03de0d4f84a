declare i32 @__weft_item(i32) memory(none)
declare i1 @__weft_any(i1) memory(none)
declare void @__weft_barrier() convergent
declare void @__weft_sub_group_barrier() convergent

; after: scalar-path alone lanes=1
; not: @__weft_any
; not: @__weft_sub_group_barrier
; check: store i1 %odd
define void @alone(ptr %out, i1 %odd) {
  %rare = call i1 @__weft_any(i1 %odd)
  call void @__weft_sub_group_barrier()
  store i1 %rare, ptr %out
  ret void
}

; Each side of the barrier is a loop over the group's tiles, and the loaded value waits in private memory.
; after: regions exchange lanes=1 group=64
; check: @__weft_private
; check: load i32
; check: store i32
; check: icmp ult i32 $(=%\d+), 64
; not: @__weft_barrier
; check: load i32
; check: store i32
; check: icmp ult i32 $(=%\d+), 64

; A group of one tile has nobody to wait for.
; after: regions exchange lanes=8
; not: br i1
; not: @__weft_barrier
; check: store <8 x i32>
define void @exchange(ptr %values) {
  %item = call i32 @__weft_item(i32 0)
  %id = zext i32 %item to i64
  %own = getelementptr i32, ptr %values, i64 %id
  %next = getelementptr i32, ptr %own, i64 1
  %value = load i32, ptr %next
  call void @__weft_barrier()
  store i32 %value, ptr %own
  ret void
}

; Where some return before the barrier, each tile keeps a state of its own, which is -1 once it has returned.
; after: regions early lanes=1 group=64
; check: switch i32
; check: store i32 -1
define void @early(ptr %out, i32 %count) {
  %item = call i32 @__weft_item(i32 0)
  %inside = icmp ult i32 %item, %count
  br i1 %inside, label %wait, label %end
wait:
  call void @__weft_barrier()
  store i32 %item, ptr %out
  br label %end
end:
  ret void
}
