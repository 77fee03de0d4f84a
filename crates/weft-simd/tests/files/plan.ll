declare i32 @__weft_item(i32) memory(none)

; Lanes run along the dimension in which memory does.
; after: plan sideways group=4,64
; check: dim: 1, lanes: 8

; A group of one work-item has nothing to put in lanes.
; after: plan sideways group=1
; check: lanes: 1
; nextln: candidates: 1

; The scalar path is a candidate unless lanes are forced, and a number past the last means the last.
; after: plan sideways group=8 candidate=99
; check: lanes: 1
; nextln: candidates: 2
; after: plan sideways group=8 candidate=99 lanes=8
; check: lanes: 8
; nextln: candidates: 1
define void @sideways(ptr %out) {
  %x = call i32 @__weft_item(i32 0)
  %y = call i32 @__weft_item(i32 1)
  %row = zext i32 %x to i64
  %column = zext i32 %y to i64
  %to = getelementptr [2 x i32], ptr %out, i64 %row
  %far = getelementptr i32, ptr %to, i64 %column
  store i32 %y, ptr %far
  ret void
}

; The target's costs decide.
; after: plan chase gather-cost=0.1
; check: lanes: 8
; check: DivergentLoop
; after: plan chase gather-cost=100
; check: lanes: 1

; Lanes turn off as they leave the loop, and load nothing more.
; after: promote-variables chase lanes=8
; check: $(on=%[\w.]+) = phi <8 x i1>
; check: @llvm.masked.gather$(=.*), <8 x i1> $on,
define void @chase(ptr %out, ptr %links) {
entry:
  %item = call i32 @__weft_item(i32 0)
  br label %step
step:
  %at = phi i32 [%item, %entry], [%next, %step]
  %link = getelementptr i32, ptr %links, i32 %at
  %next = load i32, ptr %link
  %done = icmp slt i32 %next, 0
  br i1 %done, label %end, label %step
end:
  %id = zext i32 %item to i64
  %to = getelementptr i32, ptr %out, i64 %id
  store i32 %at, ptr %to
  ret void
}

; A branch on which all lanes agree stays a branch, and needs no mask.
; after: promote-variables optional lanes=8
; check: br i1 %1
; not: x i1>
; check: store <8 x i32>
define void @optional(ptr %out, i1 %wanted) {
  br i1 %wanted, label %write, label %end
write:
  %item = call i32 @__weft_item(i32 0)
  %id = zext i32 %item to i64
  %to = getelementptr i32, ptr %out, i64 %id
  store i32 %item, ptr %to
  br label %end
end:
  ret void
}

; No unit divides 64-bit vectors, so they go through a reciprocal.
; after: promote-variables remainders lanes=8
; check: fdiv <8 x double>
; not: urem
define void @remainders(ptr %values, i64 %modulus) {
  %item = call i32 @__weft_item(i32 0)
  %id = zext i32 %item to i64
  %at = getelementptr i64, ptr %values, i64 %id
  %value = load i64, ptr %at
  %rest = urem i64 %value, %modulus
  store i64 %rest, ptr %at
  ret void
}

declare void @__weft_in_step() convergent

; A kernel that counts on lock step has no other candidate, although the group has room for more tiles.
; after: plan in_step lanes=8 group=64
; check: candidates: 1
define void @in_step(ptr %out) {
  %item = call i32 @__weft_item(i32 0)
  %to = getelementptr i32, ptr %out, i32 %item
  store i32 %item, ptr %to
  call void @__weft_in_step()
  ret void
}

; Work on bytes gets as many lanes as fill a register, but only once the kernel is hot.
; after: plan brighten hot group=256
; check: lanes: 32
; after: plan brighten group=256
; check: lanes: 8
define void @brighten(ptr %pixels) {
  %item = call i32 @__weft_item(i32 0)
  %id = zext i32 %item to i64
  %at = getelementptr i8, ptr %pixels, i64 %id
  %pixel = load i8, ptr %at
  %brighter = call i8 @llvm.uadd.sat.i8(i8 %pixel, i8 10)
  store i8 %brighter, ptr %at
  ret void
}
