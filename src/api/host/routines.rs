//! What the routines of the standard library, oneMKL and MPI do with the memory that they are given.

use crate::api::pattern::is_one_of;

/// The library that a routine belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    Blas,
    Mkl,
    /// oneDPL, or the standard algorithms, which take its policies.
    Algorithms,
    Other,
}

pub fn library(is_in: impl Fn(&str) -> bool) -> Library {
    let namespaces =
        [("blas", Library::Blas), ("mkl", Library::Mkl), ("dpl", Library::Algorithms), ("std", Library::Algorithms)];
    namespaces.into_iter().find(|(namespace, _)| is_in(namespace)).map_or(Library::Other, |(_, library)| library)
}

pub fn makes_policy(function: &str) -> bool {
    function == "make_device_policy"
}

/// What a function does with the memory behind its arguments, by position.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effect {
    pub reads: &'static [usize],
    pub writes: &'static [usize],
    /// The argument that counts bytes.
    pub bytes: Option<usize>,
}

/// The standard functions that go through a pointer or an iterator. With an execution policy in front, the
/// algorithms' first argument is no pointer and their count is another.
pub fn effect(name: &str, arguments: usize) -> Option<Effect> {
    let is_reader = is_one_of!(name,
        accumulate reduce transform_reduce inner_product equal mismatch max_element min_element
        minmax_element count count_if find find_if all_of any_of none_of is_sorted for_each copy copy_if transform
        partial_sum inclusive_scan exclusive_scan lower_bound upper_bound fwrite strlen strcmp puts fputs
    );
    let is_writer = is_one_of!(name,
        fill fill_n iota generate generate_n sort stable_sort reverse shuffle nth_element fread
    );
    let of = |reads, writes, bytes| Some(Effect { reads, writes, bytes });
    match (name, arguments) {
        ("memcpy" | "memmove", 3) => of(&[1], &[0], Some(2)),
        ("memcmp", 3) => of(&[0, 1], &[], Some(2)),
        ("memset", 3) => of(&[], &[0], Some(2)),
        ("copy" | "copy_n" | "partial_sum" | "move" | "inclusive_scan", 3)
        | ("transform" | "copy_if" | "exclusive_scan", 4) => of(&[0], &[2], None),
        ("uninitialized_copy" | "uninitialized_copy_n", 3) => of(&[0], &[2], None),
        ("copy", 2) => of(&[0], &[1], None),
        ("equal" | "mismatch", 3) | ("inner_product", 4) => of(&[0, 2], &[], None),
        _ if is_reader => of(&[0], &[], None),
        _ if is_writer => of(&[], &[0], None),
        _ => None,
    }
}

/// oneMKL's common BLAS routines, with the number of arguments before their dependencies. The queue comes first.
pub fn blas(name: &str) -> Option<(Effect, usize)> {
    let of = |reads, writes, count| Some((Effect { reads, writes, bytes: None }, count));
    match name {
        "dot" | "dotc" | "dotu" => of(&[2, 4], &[6], 7),
        "nrm2" | "asum" | "iamax" | "iamin" => of(&[2], &[4], 5),
        "scal" => of(&[], &[3], 5),
        "axpy" => of(&[3], &[5], 7),
        "gemv" => of(&[5, 7], &[10], 12),
        "gemm" => of(&[7, 9], &[12], 14),
        _ => None,
    }
}

/// oneMKL's generators and transforms. Each writes, at least, the argument that is listed.
pub fn planned(name: &str, arguments: usize) -> Option<Effect> {
    let writes: &[usize] = match (name, arguments) {
        ("generate", 4..) => &[3],
        ("compute_forward" | "compute_backward", 2) => &[1],
        ("compute_forward" | "compute_backward", 3..) => &[2],
        _ => return None,
    };
    Some(Effect { writes, ..Effect::default() })
}

/// MPI's transfers, which know nothing of queues.
pub fn message(name: &str) -> Option<Effect> {
    let of = |reads, writes| Some(Effect { reads, writes, bytes: None });
    match name.strip_prefix("MPI_")? {
        "Send" | "Ssend" | "Isend" | "Bcast" => of(&[0], &[]),
        "Recv" | "Irecv" => of(&[], &[0]),
        "Reduce" | "Allreduce" => of(&[0], &[1]),
        "Gather" | "Allgather" | "Alltoall" => of(&[0], &[3]),
        "Sendrecv" => of(&[0], &[5]),
        _ => None,
    }
}
