; Each operation, spelled as eqfold spells it.

declare void @use(...)

define void @all(i32 %x, i32 %y, float %f, ptr %p, i1 %c, <2 x i32> %v) {
  %v0 = add nuw i32 %x, %y
  %v1 = sub nsw i32 %x, %y
  %v2 = mul nuw nsw i32 %x, %y
  %v3 = udiv exact i32 %x, %y
  %v4 = sdiv i32 %x, %y
  %v5 = urem i32 %x, %y
  %v6 = srem i32 %x, %y
  %v7 = shl nuw i32 %x, %y
  %v8 = lshr exact i32 %x, %y
  %v9 = ashr i32 %x, %y
  %v10 = and i32 %x, %y
  %v11 = or disjoint i32 %x, %y
  %v12 = xor i32 %x, %y
  %v13 = call i32 @llvm.umin.i32(i32 %x, i32 %y)
  %v14 = call i32 @llvm.umax.i32(i32 %x, i32 %y)
  %v15 = call i32 @llvm.smin.i32(i32 %x, i32 %y)
  %v16 = call i32 @llvm.smax.i32(i32 %x, i32 %y)
  %v17 = call i32 @llvm.uadd.sat.i32(i32 %x, i32 %y)
  %v18 = call i32 @llvm.sadd.sat.i32(i32 %x, i32 %y)
  %v19 = call i32 @llvm.usub.sat.i32(i32 %x, i32 %y)
  %v20 = call i32 @llvm.ssub.sat.i32(i32 %x, i32 %y)
  %v21 = call i32 @llvm.ushl.sat.i32(i32 %x, i32 %y)
  %v22 = call i32 @llvm.sshl.sat.i32(i32 %x, i32 %y)
  %v23 = call i32 @llvm.ucmp.i32.i32(i32 %x, i32 %y)
  %v24 = call i32 @llvm.scmp.i32.i32(i32 %x, i32 %y)
  %1 = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %x, i32 %y)
  %v25 = extractvalue { i32, i1 } %1, 1
  %2 = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %x, i32 %y)
  %v26 = extractvalue { i32, i1 } %2, 1
  %3 = call { i32, i1 } @llvm.usub.with.overflow.i32(i32 %x, i32 %y)
  %v27 = extractvalue { i32, i1 } %3, 1
  %4 = call { i32, i1 } @llvm.ssub.with.overflow.i32(i32 %x, i32 %y)
  %v28 = extractvalue { i32, i1 } %4, 1
  %5 = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %x, i32 %y)
  %v29 = extractvalue { i32, i1 } %5, 1
  %6 = call { i32, i1 } @llvm.smul.with.overflow.i32(i32 %x, i32 %y)
  %v30 = extractvalue { i32, i1 } %6, 1
  %v31 = call i32 @llvm.abs.i32(i32 %x, i1 true)
  %v32 = call i32 @llvm.abs.i32(i32 %x, i1 false)
  %v33 = call i32 @llvm.ctlz.i32(i32 %x, i1 true)
  %v34 = call i32 @llvm.cttz.i32(i32 %x, i1 false)
  %v35 = call i32 @llvm.ctpop.i32(i32 %x)
  %v36 = call i32 @llvm.bswap.i32(i32 %x)
  %v37 = call i32 @llvm.bitreverse.i32(i32 %x)
  %v38 = call i32 @llvm.fshl.i32(i32 %x, i32 %y, i32 3)
  %v39 = call i32 @llvm.fshr.i32(i32 %x, i32 %y, i32 3)
  %v40 = icmp eq i32 %x, 7
  %v41 = icmp ne i32 %x, 7
  %v42 = icmp samesign ult i32 %x, 7
  %v43 = icmp ule i32 %x, 7
  %v44 = icmp ugt i32 %x, 7
  %v45 = icmp uge i32 %x, 7
  %v46 = icmp slt i32 %x, 7
  %v47 = icmp sle i32 %x, 7
  %v48 = icmp sgt i32 %x, 7
  %v49 = icmp sge i32 %x, 7
  %v50 = select i1 %c, i128 -170141183460469231731687303715884105727, i128 poison
  %v51 = select nnan i1 %c, float %f, float 0x7FF4000000000000
  %v52 = select i1 %c, ptr %p, ptr null
  %v53 = trunc nuw nsw i32 %x to i8
  %v54 = zext nneg i32 %x to i64
  %v55 = sext i32 %x to i33
  %v56 = fptrunc ninf float %f to bfloat
  %v57 = fpext float %f to double
  %v58 = fptoui float %f to i8
  %v59 = fptosi float %f to i8
  %v60 = uitofp nneg i32 %x to half
  %v61 = sitofp i32 %x to float
  %v62 = ptrtoint ptr %p to i32
  %v63 = inttoptr i32 %x to ptr addrspace(1)
  %v64 = bitcast i32 %x to <4 x i8>
  %v65 = fneg nsz float %f
  %v66 = call nnan float @llvm.fabs.f32(float %f)
  %v67 = fadd fast float %f, -0.0
  %v68 = fsub reassoc float %f, %f
  %v69 = fmul contract float %f, 2.5
  %v70 = fdiv arcp float %f, %f
  %v71 = frem afn float %f, %f
  %v72 = fcmp ninf ule float %f, 1.0
  %v73 = extractelement <2 x i32> %v, i32 %x
  %v74 = insertelement <2 x i32> <i32 poison, i32 4>, i32 %x, i64 0
  %v75 = shufflevector <2 x i32> %v, <2 x i32> zeroinitializer, <3 x i32> <i32 3, i32 poison, i32 0>
  %v76 = getelementptr inbounds nuw i8, ptr %p, i64 4
  %v77 = getelementptr nusw [12 x i8], ptr %p, i32 %x
  %v78 = add i32 1, 2
  %v79 = call float @llvm.copysign.f32(float %f, float 1.0)
  %v80 = call float @llvm.minnum.f32(float %f, float 1.0)
  %v81 = call float @llvm.maxnum.f32(float %f, float 1.0)
  %v82 = call float @llvm.minimum.f32(float %f, float 1.0)
  %v83 = call float @llvm.maximum.f32(float %f, float 1.0)
  %v84 = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %v)
  %v85 = call i32 @llvm.vector.reduce.mul.v2i32(<2 x i32> %v)
  %v86 = call i32 @llvm.vector.reduce.and.v2i32(<2 x i32> %v)
  %v87 = call i32 @llvm.vector.reduce.or.v2i32(<2 x i32> %v)
  %v88 = call i32 @llvm.vector.reduce.xor.v2i32(<2 x i32> %v)
  %v89 = call i32 @llvm.vector.reduce.umin.v2i32(<2 x i32> %v)
  %v90 = call i32 @llvm.vector.reduce.umax.v2i32(<2 x i32> %v)
  %v91 = call i32 @llvm.vector.reduce.smin.v2i32(<2 x i32> %v)
  %v92 = call i32 @llvm.vector.reduce.smax.v2i32(<2 x i32> %v)
  call void (...) @use(
    i32 %v0, i32 %v1, i32 %v2, i32 %v3, i32 %v4, i32 %v5, i32 %v6, i32 %v7,
    i32 %v8, i32 %v9, i32 %v10, i32 %v11, i32 %v12, i32 %v13, i32 %v14, i32 %v15,
    i32 %v16, i32 %v17, i32 %v18, i32 %v19, i32 %v20, i32 %v21, i32 %v22, i32 %v23,
    i32 %v24, i1 %v25, i1 %v26, i1 %v27, i1 %v28, i1 %v29, i1 %v30, i32 %v31,
    i32 %v32, i32 %v33, i32 %v34, i32 %v35, i32 %v36, i32 %v37, i32 %v38, i32 %v39,
    i1 %v40, i1 %v41, i1 %v42, i1 %v43, i1 %v44, i1 %v45, i1 %v46, i1 %v47,
    i1 %v48, i1 %v49, i128 %v50, float %v51, ptr %v52, i8 %v53, i64 %v54, i33 %v55,
    bfloat %v56, double %v57, i8 %v58, i8 %v59, half %v60, float %v61, i32 %v62, ptr addrspace(1) %v63,
    <4 x i8> %v64, float %v65, float %v66, float %v67, float %v68, float %v69, float %v70, float %v71,
    i1 %v72, i32 %v73, <2 x i32> %v74, <3 x i32> %v75, ptr %v76, ptr %v77, i32 %v78, float %v79,
    float %v80, float %v81, float %v82, float %v83, i32 %v84, i32 %v85, i32 %v86, i32 %v87,
    i32 %v88, i32 %v89, i32 %v90, i32 %v91, i32 %v92)
  ret void
}
