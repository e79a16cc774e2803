import pytest
import torch


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """As in a job. Tiny networks are far slower on several threads of a busy machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
