; The fresh instruction has the root's location, and the dead one's variable is salvaged.
; OPTIONS: --cost ir-size

define i32 @f(i32 %x) !dbg !3 {
  %a = add i32 %x, 1, !dbg !DILocation(line: 2, scope: !3)
    #dbg_value(i32 %a, !4, !DIExpression(), !DILocation(line: 2, scope: !3))
  %b = add i32 %a, 2, !dbg !DILocation(line: 3, scope: !3)
    #dbg_value(i32 %b, !4, !DIExpression(), !DILocation(line: 3, scope: !3))
  ret i32 %b
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "v", scope: !3, type: !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed))
