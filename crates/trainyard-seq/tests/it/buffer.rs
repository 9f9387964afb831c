use ndarray::array;
use trainyard_seq::Direction::{Backward, Forward};
use trainyard_seq::{Error, SeqBuffer};

use crate::support::{assert_round_trip, message};

fn counting(shape: &[usize], depth: usize) -> SeqBuffer<i32> {
    let len = shape.iter().product::<usize>() * depth;
    SeqBuffer::from_vec(shape, depth, (0..len as i32).collect()).unwrap()
}

#[test]
fn frames_are_found_by_index_and_by_coordinates() {
    let mut grid = counting(&[2, 3], 2);
    assert_eq!((grid.shape(), grid.ndim(), grid.len(), grid.depth()), (&[2, 3][..], 2, 6, 2));
    assert_eq!((&grid[4], &grid[[1, 1]]), (&[8, 9][..], &[8, 9][..]));
    grid[[0, 1]][0] = -1;
    grid[1][1] = -2;
    assert_eq!(grid.frame(1), Some(&[-1, -2][..]));
    for outside in [&[0, 3][..], &[2, 0], &[1], &[0, 0, 0], &[usize::MAX, 0]] {
        assert_eq!(grid.get(outside), None);
        assert_eq!(grid.get_mut(outside), None);
    }
    for outside in [6, usize::MAX] {
        assert_eq!(grid.frame(outside), None);
        assert_eq!(grid.frame_mut(outside), None);
    }
}

#[test]
fn no_axes_is_one_frame_and_an_empty_axis_is_none() {
    let single = counting(&[], 3);
    assert_eq!((single.len(), single.get(&[])), (1, Some(&[0, 1, 2][..])));
    let empty = counting(&[2, 0], 3);
    assert!(empty.is_empty());
    assert_eq!((empty.front(&[]), empty.back(&[]), empty.means()), (Ok(None), Ok(None), None));
    assert_eq!(empty.view().shape(), [2, 0, 3]);
}

#[test]
fn front_and_back_follow_the_directions() {
    let grid = counting(&[2, 3], 1);
    assert_eq!(grid.front(&[Backward, Forward]), Ok(Some(&[3][..])));
    assert_eq!(grid.back(&[Backward]), Ok(Some(&[2][..])));
    assert!(grid.front(&[Forward; 3]).is_err());
}

#[test]
fn means_are_owned_and_precise() {
    let (small, large) = (counting(&[2], 2).means(), counting(&[7, 11], 3).means());
    assert_eq!((small, large), (Some(vec![1.0, 2.0]), Some(vec![114.0, 115.0, 116.0])));
    let many = SeqBuffer::filled(&[1 << 20], 1, 1_000_001.0_f32).unwrap();
    assert_eq!(many.means(), Some(vec![1_000_001.0]));
}

#[test]
fn reshaping_reuses_the_allocation() {
    let mut grid = counting(&[4, 3], 2);
    let address = grid.as_slice().as_ptr();
    assert_eq!(grid.reshape(&[2]).unwrap().as_slice(), [0, 1, 2, 3]);
    assert_eq!(grid.reshape_with_depth(&[1, 2], 3).unwrap().as_slice(), [0, 1, 2, 3, 0, 0]);
    let other = SeqBuffer::filled(&[2, 2, 2], 1, 9_u8).unwrap();
    grid.reshape_like(&other).unwrap().fill(9);
    assert_eq!(grid, other.map(|&value| i32::from(value)));
    grid.copy_from(&SeqBuffer::filled(&[5], 4, 2.0).unwrap()).unwrap();
    assert_eq!(grid, SeqBuffer::filled(&[5], 4, 2).unwrap());
    assert_eq!(grid.as_slice().as_ptr(), address);
}

#[test]
fn a_refused_change_leaves_the_buffer_alone() {
    let mut grid = counting(&[2], 2);
    assert_eq!(grid.reshape_with_depth(&[2], 0), Err(Error::EmptyFrame));
    for shape in [[usize::MAX, 2], [usize::MAX / 8, 1]] {
        assert!(matches!(grid.reshape(&shape), Err(Error::TooLarge { .. })));
    }
    let unfit = SeqBuffer::from_vec(&[2], 2, vec![1.0, 2.0, f64::NAN, 1e30]).unwrap();
    assert_eq!(message(grid.copy_from(&unfit)), "frame 1, column 0 does not fit the type i32");
    assert_eq!(grid, counting(&[2], 2));
    assert_eq!(SeqBuffer::filled(&[2], 0, 0), Err(Error::EmptyFrame));
    assert_eq!(message(SeqBuffer::from_vec(&[2], 2, vec![1])), "expected 4 values, found 1");
}

#[test]
fn views_share_the_values() {
    let mut grid = counting(&[2, 3], 2);
    grid.view_mut()[[1, 0, 1]] = -1;
    grid.matrix_mut()[[3, 0]] = -2;
    grid.frames_mut().for_each(|frame| frame.reverse());
    assert_eq!(grid[3], [-1, -2]);
    assert_eq!(grid.view().as_ptr(), grid.as_slice().as_ptr());
    assert_eq!(grid.matrix().dim(), (6, 2));
    assert_eq!(SeqBuffer::from_view(grid.view()).unwrap(), grid);
    let transposed = SeqBuffer::from_view(array![[1, 2, 3], [4, 5, 6]].t()).unwrap();
    assert_eq!((transposed.depth(), transposed.into_vec()), (2, vec![1, 4, 2, 5, 3, 6]));
}

#[test]
fn printing_puts_a_component_on_each_line() {
    let grid = counting(&[3], 2).cast::<f32>().unwrap();
    assert_eq!(format!("{grid:.1}"), "0.0 2.0 4.0\n1.0 3.0 5.0\n");
}

#[test]
fn loading_checks_the_shape() {
    assert_round_trip(&counting(&[2, 3], 2));
    let load = |json| message(serde_json::from_str::<SeqBuffer<u8>>(json));
    assert!(load(r#"{"shape":[2],"depth":2,"values":[1]}"#).contains("expected 4 values"));
    assert!(load(r#"{"shape":[2],"depth":0,"values":[]}"#).contains("at least one value"));
}
