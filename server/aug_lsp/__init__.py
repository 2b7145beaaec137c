"""Language server and checker for the native declarations of August. The public interface is `aug_lsp.api`."""

__version__ = "0.1.0"
