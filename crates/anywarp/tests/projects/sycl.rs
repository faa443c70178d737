//! SYCL through DPC++'s command line and CMake package.

use crate::Project;

const TOTAL: &str = "total 1256, refused 1\n";

#[test]
fn cmake_builds_sycl_across_a_static_and_a_shared_library() {
    let project = Project::new("sycl");
    project.prints("cmake -B build -DCMAKE_CXX_COMPILER=icpx && cmake --build build");
    assert_eq!(project.prints("build/main"), TOTAL);
    project.complains("icpx -fsycl main.cpp total.cpp", "declare it SYCL_EXTERNAL");
}

#[test]
fn a_required_size_keeps_its_dimensions_and_reaches_a_back_end_padded() {
    let project = Project::new("sycl");
    project.prints("dpcpp -fsycl-targets=amdgcn-amd-amdhsa -Xsycl-target-backend --offload-arch=gfx1031 *.cpp -o main");
    let listing = project.prints("anywarp inspect main --kernel Squares");
    assert!(
        listing.contains("total.cpp:7") && listing.contains("[1, 4], which as x, y and z is [4, 1, 1]"),
        "{listing}"
    );
    let code = project.prints("anywarp inspect main --kernel Squares --target gfx1031 --emit asm | tr -d ' \\n'");
    assert!(code.contains(".reqd_workgroup_size:-4-1-1"), "{code}");
}
