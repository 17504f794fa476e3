! Allocatables and pointers, with their bounds.
module mesh
  type :: cell
    integer :: id
    real(8) :: corner(0:2)
    character(len=5) :: label
  end type
  type :: grid
    integer :: n
    real(8), allocatable :: values(:,:)
    integer(2), pointer :: ids(:)
    type(cell), allocatable :: cells(:)
  end type
  type, extends(cell) :: heavy
    complex :: weight
  end type
  real, allocatable :: field(:)
  type(grid) :: whole
contains
  subroutine arrays(n, out)
    integer :: n
    real(8), allocatable :: out(:)
    integer, allocatable :: a(:,:), one
    real, pointer :: p(:,:)
    character(len=10), allocatable :: names(:)
    logical, allocatable :: flags(:)
    allocate(a(2:5, 3)) !//= -O2: ? | note optimisation //= integer, allocatable, dimension(2:5,3) | count 12 | name a
    allocate(p(0:6, 2)) !//= real, pointer, dimension(0:6,2) | count 14
    allocate(one) !//= integer, pointer | count 1
    allocate(field(100)) !//= real, allocatable, dimension(100) | name field
    allocate(out(n)) !//= real(8), allocatable, dimension(:) | count n
    allocate(names(3)) !//= -O2: ? //= character(len=10), allocatable, dimension(3)
    allocate(flags(4), source=.true.) !//= logical, allocatable, dimension(4)
    call keep(a, p, one, names, flags)
  end subroutine
  subroutine components(g)
    type(grid) :: g
    type(cell), allocatable :: local(:)
    class(cell), allocatable :: any
    allocate(g%values(3, 4)) !//= real(8), allocatable, dimension(3,4) | count 12
    allocate(whole%ids(-1:1)) !//= -O2: integer(2), pointer, dimension(-1:1) //= integer(2), pointer, dimension(-1:1) | name whole%ids
    allocate(whole%cells(6)) !//= type(cell), allocatable, dimension(6) | bytes 240
    allocate(local(2)) !//= type(cell), allocatable, dimension(2)
    allocate(heavy :: any) !//= type(heavy), pointer
    call hold(local, any)
  end subroutine
end module
