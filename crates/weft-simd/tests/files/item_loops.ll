declare float @__weft_each_rsqrt_float(float) memory(none)

; The iterations of a lone work-item's loop become a range. The loop stays, for short runs.
; after: item-loops apart hot group=1
; check: call void @apart.loop(
; check: store float
; check: define internal void @apart.loop(
; check: store <8 x float>
define void @apart(ptr noalias %out, ptr %in, i64 %count) {
entry:
  br label %step
step:
  %i = phi i64 [0, %entry], [%next, %step]
  %next = add nuw nsw i64 %i, 1
  %from = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %from
  %y = call float @__weft_each_rsqrt_float(float %x)
  %to = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %to
  %again = icmp slt i64 %next, %count
  br i1 %again, label %step, label %end
end:
  ret void
}

; The buffers may overlap.
; after: plan overlapping hot group=1
; not: VectorLoop
define void @overlapping(ptr %out, ptr %in, i64 %count) {
entry:
  br label %step
step:
  %i = phi i64 [0, %entry], [%next, %step]
  %next = add nuw nsw i64 %i, 1
  %from = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %from
  %y = call float @__weft_each_rsqrt_float(float %x)
  %to = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %to
  %again = icmp slt i64 %next, %count
  br i1 %again, label %step, label %end
end:
  ret void
}

; after: plan in_place hot group=1
; check: VectorLoop
define void @in_place(ptr %values, i64 %count) {
entry:
  br label %step
step:
  %i = phi i64 [0, %entry], [%next, %step]
  %next = add nuw nsw i64 %i, 1
  %from = getelementptr float, ptr %values, i64 %i
  %x = load float, ptr %from
  %y = call float @__weft_each_rsqrt_float(float %x)
  %to = getelementptr float, ptr %values, i64 %i
  store float %y, ptr %to
  %again = icmp slt i64 %next, %count
  br i1 %again, label %step, label %end
end:
  ret void
}

; Each iteration reads what the last one wrote.
; after: plan chained hot group=1
; not: VectorLoop
define void @chained(ptr noalias %values, i64 %count) {
entry:
  br label %step
step:
  %i = phi i64 [0, %entry], [%next, %step]
  %next = add nuw nsw i64 %i, 1
  %from = getelementptr float, ptr %values, i64 %i
  %x = load float, ptr %from
  %y = call float @__weft_each_rsqrt_float(float %x)
  %to = getelementptr float, ptr %values, i64 %next
  store float %y, ptr %to
  %again = icmp slt i64 %next, %count
  br i1 %again, label %step, label %end
end:
  ret void
}
