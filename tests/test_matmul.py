import pytest
import torch

from truthpaths.matmul import MOST_PANELS, WIDE_PANEL, linear, pack


@pytest.mark.parametrize("outputs", [1, 65, 576, WIDE_PANEL * MOST_PANELS + 1])
def test_a_packed_product_equals_the_plain_one_and_leaves_the_threads_alone(outputs):
    torch.manual_seed(0)
    matrix, bias, threads = torch.randn(outputs, 50), torch.randn(outputs), torch.get_num_threads()
    packed = pack(matrix)
    assert torch.get_num_threads() == threads
    for count in (0, 1, 7, 300):
        rows = torch.randn(count, 50)
        expected = (rows.double() @ matrix.double().T + bias).float()
        torch.testing.assert_close(linear(rows, packed, bias), expected, rtol=0, atol=1e-4)
