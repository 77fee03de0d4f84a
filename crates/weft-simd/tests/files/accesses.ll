; Each kind of access twice: what the plan's remarks say of it, and what the widener emits. They must agree.

declare i32 @__weft_item(i32) memory(none)
declare void @__weft_in_step() convergent

; after: plan neighbours
; check: lanes: 8
; not: Gather
; not: Scatter
; after: promote-variables neighbours
; check: load <8 x i8>
; check: store <8 x i8>
; not: llvm.masked

; AVX2 cannot mask bytes, so a tile that may overhang its group needs a fallback.
; after: plan neighbours group=? lanes=8
; check: Gather(Irregular { when: LanesOff, emulated: true })
; after: promote-variables neighbours group=? lanes=8
; check: llvm.masked.gather
; after: plan neighbours group=? lanes=8 avx512
; not: Gather
; after: promote-variables neighbours group=? lanes=8 avx512
; check: llvm.masked.load
; not: llvm.masked.gather
define void @neighbours(ptr %out, ptr %in) {
  %item = call i32 @__weft_item(i32 0)
  %id = zext i32 %item to i64
  %from = getelementptr i8, ptr %in, i64 %id
  %value = load i8, ptr %from
  %to = getelementptr i8, ptr %out, i64 %id
  store i8 %value, ptr %to
  ret void
}

; Four bytes from a table are gathered as one word.
; after: plan palette lanes=8
; check: Gather(Irregular { when: Always, emulated: false })
; after: promote-variables palette lanes=8
; check: call <8 x i32> @llvm.masked.gather
; not: llvm.masked.gather
define void @palette(ptr %pixels, ptr %colours) {
  %item = call i32 @__weft_item(i32 0)
  %id = zext i32 %item to i64
  %at = getelementptr i32, ptr %pixels, i64 %id
  %index = load i32, ptr %at
  %from = getelementptr <4 x i8>, ptr %colours, i32 %index
  %colour = load <4 x i8>, ptr %from
  %word = bitcast <4 x i8> %colour to i32
  store i32 %word, ptr %at
  ret void
}

; Pairs from a table are loaded lane by lane.
; after: plan pairs lanes=4
; check: Gather(Irregular { when: Always, emulated: true })
; after: promote-variables pairs lanes=4
; check: load <2 x i32>
; check: load <2 x i32>
; check: load <2 x i32>
; check: load <2 x i32>
define void @pairs(ptr %values, ptr %table) {
  %item = call i32 @__weft_item(i32 0)
  %id = zext i32 %item to i64
  %at = getelementptr i32, ptr %values, i64 %id
  %index = load i32, ptr %at
  %from = getelementptr <2 x i32>, ptr %table, i32 %index
  %pair = load <2 x i32>, ptr %from
  %a = extractelement <2 x i32> %pair, i32 0
  %b = extractelement <2 x i32> %pair, i32 1
  %difference = sub i32 %a, %b
  store i32 %difference, ptr %at
  ret void
}

; after: plan clamped lanes=8
; check: Gather(Irregular { when: GuessFails, emulated: false })
; after: promote-variables clamped lanes=8
; check: load <8 x float>
; check: llvm.masked.gather
define void @clamped(ptr %out, ptr %in, i32 %last) {
  %item = call i32 @__weft_item(i32 0)
  %id = zext i32 %item to i64
  %inside = call i32 @llvm.smin.i32(i32 %item, i32 %last)
  %index = sext i32 %inside to i64
  %from = getelementptr float, ptr %in, i64 %index
  %value = load float, ptr %from
  %to = getelementptr float, ptr %out, i64 %id
  store float %value, ptr %to
  ret void
}

; Stores bypass the caches only if the launch would overflow them.
; after: widen fill hot group=16 items=100000000
; check: !nontemporal
; after: widen fill hot group=16 items=1000
; not: !nontemporal
define void @fill(ptr addrspace(1) %out) {
  %item = call i32 @__weft_item(i32 0)
  %id = zext i32 %item to i64
  %to = getelementptr i64, ptr addrspace(1) %out, i64 %id
  store i64 %id, ptr addrspace(1) %to
  ret void
}

; Additions to one address are combined, but each lane has its own turn at an address of its own.
; after: plan counts lanes=8
; check: SerialAccess
; after: promote-variables counts lanes=8
; check: llvm.vector.reduce.add
; check: atomicrmw add
; check: llvm.cttz
; check: atomicrmw or
define void @counts(ptr %total, ptr %flags) {
  %item = call i32 @__weft_item(i32 0)
  atomicrmw add ptr %total, i32 %item monotonic
  %own = getelementptr i32, ptr %flags, i32 %item
  atomicrmw or ptr %own, i32 1 monotonic
  ret void
}

; Two members would be one bundle, but the lanes' stores must be seen in order.
; after: promote-variables fenced lanes=4 avx512
; not: __weft_in_step
; not: store <4 x i32>
; check: llvm.masked.store
define void @fenced(ptr %out) {
  %item = call i32 @__weft_item(i32 0)
  %id = zext i32 %item to i64
  %first = getelementptr [2 x i32], ptr %out, i64 %id
  store i32 %item, ptr %first
  call void @__weft_in_step()
  %second = getelementptr i8, ptr %first, i64 4
  store i32 7, ptr %second
  ret void
}

; Where masked stores are slow, a row of a private array is loaded, blended and stored whole.
; after: promote-variables private_row lanes=8
; not: llvm.masked
; check: $(old=%\d+) = load <8 x i8>
; check: select <8 x i1> $(=.*), <8 x i8> $old
; check: store <8 x i8>
; after: plan private_row lanes=8
; not: Scatter
define void @private_row(ptr %bytes, i64 %write, i64 %read) {
  %row = alloca [16 x i8]
  %item = call i32 @__weft_item(i32 0)
  %id = zext i32 %item to i64
  %own = getelementptr i8, ptr %bytes, i64 %id
  %byte = load i8, ptr %own
  %wanted = icmp sgt i8 %byte, 0
  br i1 %wanted, label %keep, label %end
keep:
  %to = getelementptr i8, ptr %row, i64 %write
  store i8 %byte, ptr %to
  br label %end
end:
  %from = getelementptr i8, ptr %row, i64 %read
  %kept = load i8, ptr %from
  store i8 %kept, ptr %own
  ret void
}

; The lowest bit of an id alternates, which no test of the first and last lanes can follow.
; after: plan parity lanes=8
; check: Gather(Irregular { when: Always
define void @parity(ptr %values, i1 %flip) {
  %item = call i32 @__weft_item(i32 0)
  %odd = trunc i32 %item to i1
  %side = icmp ne i1 %odd, %flip
  %index = zext i1 %side to i64
  %from = getelementptr i32, ptr %values, i64 %index
  %value = load i32, ptr %from
  store i32 %value, ptr %values
  ret void
}

; A coordinate that a loop reflects at the border is mostly left as it was.
; after: plan reflected lanes=8
; check: Gather(Irregular { when: GuessFails
; not: Always
define void @reflected(ptr %out, ptr %in, i32 %width) {
entry:
  %item = call i32 @__weft_item(i32 0)
  br label %test
test:
  %x = phi i32 [%item, %entry], [%mirrored, %test]
  %mirrored = sub i32 %width, %x
  %outside = icmp uge i32 %x, %width
  br i1 %outside, label %test, label %end
end:
  %index = sext i32 %x to i64
  %from = getelementptr float, ptr %in, i64 %index
  %value = load float, ptr %from
  store float %value, ptr %out
  ret void
}
