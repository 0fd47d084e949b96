; The helper reads a field of the team and one of the plan, which both become values.
; has: define internal void @work
; lacks: call
; has: add i32 %thread, 40
@plan = constant i32 40
declare void @warpsmith.tiles.start(ptr, ptr)
declare ptr @warpsmith.tiles.team()
declare ptr @warpsmith.tiles.plan()
define internal void @helper(ptr %out) noinline {
  %team = call ptr @warpsmith.tiles.team()
  %plan = call ptr @warpsmith.tiles.plan()
  %own = load i32, ptr %team
  %stages = load i32, ptr %plan
  %sum = add i32 %own, %stages
  store i32 %sum, ptr %out
  ret void
}
define internal void @work(ptr %plan, i32 %thread, ptr %out) noinline {
  %team = alloca i32
  store i32 %thread, ptr %team
  call void @warpsmith.tiles.start(ptr %team, ptr %plan)
  call void @helper(ptr %out)
  ret void
}
define void @k(i32 %thread, ptr %out) {
  call void @work(ptr @plan, i32 %thread, ptr %out)
  ret void
}
