! Seeded inputs, and a digest of the bits of results.
module cells
  implicit none
  private
  public :: fill, note, seed, digest
  integer(8) :: seed = 1, digest = 0

  interface fill
    module procedure fill_real, fill_complex
  end interface
  interface note
    module procedure note_real, note_complex
  end interface
contains
  ! With numbers in [-1, 1).
  impure elemental subroutine fill_real(cell)
    real(8), intent(out) :: cell
    seed = mod(seed*48271, 2147483647_8)
    cell = seed/1073741824d0 - 1
  end subroutine

  impure elemental subroutine fill_complex(cell)
    complex(8), intent(out) :: cell
    real(8) :: parts(2)
    call fill_real(parts)
    cell = cmplx(parts(1), parts(2), 8)
  end subroutine

  impure elemental subroutine note_real(cell)
    real(8), intent(in) :: cell
    integer(8) :: bits
    bits = transfer(cell, bits)
    digest = mod(digest*31 + ieor(ibits(bits, 0, 52), ishft(bits, -52)), 36028797018963913_8)
  end subroutine

  impure elemental subroutine note_complex(cell)
    complex(8), intent(in) :: cell
    call note_real([real(cell), aimag(cell)])
  end subroutine
end module
