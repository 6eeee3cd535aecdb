//! Dictionary look-up.

use crate::{min_max, vectorized};

/// Writes the entry of `width` bytes that each code names, or returns a code that names none.
pub fn gather(entries: &[u8], width: usize, codes: &[u32], out: &mut [u8]) -> Result<(), u32> {
    assert_eq!(out.len(), codes.len() * width);
    match width {
        0 => Ok(()),
        1 => gather_arrays::<1>(entries, codes, out),
        2 => gather_arrays::<2>(entries, codes, out),
        4 => gather_arrays::<4>(entries, codes, out),
        8 => gather_arrays::<8>(entries, codes, out),
        16 => gather_arrays::<16>(entries, codes, out),
        32 => gather_arrays::<32>(entries, codes, out),
        _ => {
            check(codes, entries.len() / width)?;
            for (slot, &code) in out.chunks_exact_mut(width).zip(codes) {
                slot.copy_from_slice(&entries[code as usize * width..][..width]);
            }
            Ok(())
        }
    }
}

fn check(codes: &[u32], entries: usize) -> Result<(), u32> {
    match min_max(codes, |code| (code, code)) {
        Some((_, max)) if max as usize >= entries => Err(max),
        _ => Ok(()),
    }
}

fn gather_arrays<const N: usize>(entries: &[u8], codes: &[u32], out: &mut [u8]) -> Result<(), u32> {
    let (entries, out) = (entries.as_chunks::<N>().0, out.as_chunks_mut::<N>().0);
    check(codes, entries.len())?;
    // SAFETY: `check` found every code to be less than the number of entries.
    #[expect(unsafe_code)]
    let entry = |code: u32| unsafe { *entries.get_unchecked(code as usize) };
    let ((slots, last_slots), (codes, last_codes)) = (out.as_chunks_mut::<8>(), codes.as_chunks::<8>());
    for (slots, codes) in slots.iter_mut().zip(codes) {
        for (slot, &code) in slots.iter_mut().zip(codes) {
            *slot = entry(code);
        }
    }
    last_slots.iter_mut().zip(last_codes).for_each(|(slot, &code)| *slot = entry(code));
    Ok(())
}

/// Fills `out` with the entry of `width` bytes that `code` names, or returns the code if it names none.
pub fn repeat(entries: &[u8], width: usize, code: u32, out: &mut [u8]) -> Result<(), u32> {
    let entry = entries.chunks_exact(width).nth(code as usize).ok_or(code)?;
    vectorized!(_ => match width {
        4 => fill::<u32>(entry, out),
        8 => fill::<u64>(entry, out),
        16 => fill::<[u64; 2]>(entry, out),
        _ => out.chunks_exact_mut(width).for_each(|slot| slot.copy_from_slice(entry)),
    });
    Ok(())
}

#[inline(always)]
fn fill<T: bytemuck::Pod>(entry: &[u8], out: &mut [u8]) {
    let entry: T = bytemuck::pod_read_unaligned(entry);
    out.chunks_exact_mut(size_of::<T>()).for_each(|slot| slot.copy_from_slice(bytemuck::bytes_of(&entry)));
}
