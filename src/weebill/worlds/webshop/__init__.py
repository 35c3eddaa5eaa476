"""WebShop (Yao et al. 2022) in process, in the text format of the ReAct paper."""

from weebill.worlds.webshop.shop import WebShop

__all__ = ["WebShop"]
