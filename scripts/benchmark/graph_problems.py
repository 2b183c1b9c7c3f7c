"""Problems to search among: labelled ones with a paraphrase each, and generated look-alikes.

The look-alikes name the same subsystems, symptoms and circumstances as the labelled problems, in other
combinations, so that no single one of those gives an answer away.
"""

import csv
import random
from pathlib import Path
from typing import NamedTuple

ENGLISH = (
    "the inventory|the audio mixer|the asset loader|the save system|the quest log|the chat window|"
    "the physics scene|the minimap|the spectator camera|the subtitle track|the cloth solver|the navmesh|"
    "the particle system|the shader compiler|the dedicated server|the lobby|the input thread|"
    "texture streaming|the replay system|the timer manager|the skeletal mesh|voice chat|the launcher|"
    "the ragdoll|the garbage collector|a UI widget|the overlay|the sequencer|matchmaking|the font cache|"
    "the vehicle movement|the logger|the job system|the Lua binding|the mod loader|the decal pass|"
    "the leaderboard|foliage rendering|the water shader|the behavior tree|packet handling|the video player|"
    "the crafting menu|cloud sync|the patcher|the animation montage|the file watcher|the config parser|"
    "ray tracing|the HUD|achievements|the pool allocator|the weather system|telemetry|key bindings|"
    "the swap chain|the dialogue system|the plugin manager|the Blueprint editor|the shop|the terrain",
    "Access violation in|Null pointer dereference in|Deadlock in|Stack overflow in|Heap corruption in|"
    "Use after free in|Double free in|Divide by zero in|Out of memory in|Assertion fails in|Crash in|"
    "Race condition in|Buffer overrun in|Memory leak in|Unhandled exception in|Index out of bounds in|"
    "Game freezes in|Infinite loop in|Dangling pointer in|Pure virtual call in|GPU device lost in|"
    "Integer overflow in|NaN value in|Invalid handle in|Hang in|Stale reference in|Failed allocation in",
    "on startup|at shutdown|during level streaming|after loading a saved game|when a player disconnects|"
    "when the window is resized|after switching to fullscreen|while the game is paused|on low-spec PCs|"
    "after a long session|when the controller is reconnected|after hot reload|in split screen|"
    "when the language is changed|while a cutscene plays|after an update|when the disk is slow|"
    "when two players join in the same frame|if a file is missing|when the character dies|in photo mode|"
    "after fast travel|on a background thread|when the network drops|on Windows 11|with an old driver|"
    "when the list is empty|after the actor is destroyed|on the second launch|while cooking|on Vulkan|"
    "when an item is removed|at high resolution|when a menu is opened twice|in VR|during autosave|"
    "after the cache is cleared|when a callback arrives late|in the open world|when a match ends",
)
JAPANESE = (
    "インベントリ|オーディオ|ローダー|セーブ処理|クエスト管理|チャット|物理シーン|ミニマップ|観戦カメラ|字幕|"
    "布シミュレーション|入力スレッド|テクスチャ管理|リプレイ|専用サーバー|ロビー|ボイスチャット|シーケンサー|"
    "MOD管理|ランキング|敵のAI|名前入力画面|HUD|実績|天候システム|テレメトリ|会話イベント|ショップ|ガチャ|"
    "パッチ処理|描画スレッド|ミニゲーム|キャラクター作成|ボス戦|シェーダー|フォント|ログイン処理|プラグイン|"
    "エディタ|剛体|ロガー|パケット受信|車両|地形|ギルド画面|キー設定",
    "アクセス違反が起きる|ヌルポインタを参照する|デッドロックする|スタックオーバーフローする|ヒープが破損する|"
    "解放済みメモリを触る|ゼロ除算が発生する|メモリ不足になる|アサートに失敗する|クラッシュする|落ちる|固まる|"
    "メモリがリークする|未処理例外が出る|配列の範囲外を読む|無限ループになる|競合が起きる|異常終了する|"
    "値がNaNになる|デバイスロストになる|バッファが溢れる",
    "起動直後に|終了時に|レベル遷移中に|データをロードすると|プレイヤーが切断すると|ウィンドウを動かすと|"
    "フルスクリーンにすると|ポーズ中に|古いPCで|長時間遊ぶと|コントローラーを接続すると|画面分割で|"
    "言語を切り替えると|ムービー再生中に|アップデート後に|ファイルが無いと|キャラクターが死亡すると|"
    "フォトモードで|ファストトラベル後に|通信が不安定だと|一覧が空のとき|アイテムを削除すると|高解像度で|"
    "メニューを二重に開くと|VRで|オートセーブ中に|キャッシュを消すと|ボタンを連打すると|初期化の途中で|移動中に",
)
CLASSES = "Actor Mesh Scene Render Net Anim Audio Save Item Player World Stream Task Widget Camera Quest"
ROLES = "Component Manager Proxy Cache System Queue Controller Reader"
METHODS = "Tick Update Flush Remove Load Init Release Serialize Resolve Spawn Draw Reset"


class Pair(NamedTuple):
    """A problem and a query that should find it. The `held-out` parts must never guide the ranking."""

    part: str
    problem: str
    query: str


def labelled(part: str | None = None) -> list[Pair]:
    """The model-labelled pairs."""
    with Path(__file__).with_name("graph_queries.tsv").open(encoding="utf-8", newline="") as file:
        return [Pair(**row) for row in csv.DictReader(file, delimiter="\t") if part in (None, row["part"])]


def look_alikes(count: int) -> list[str]:
    """`count` different problems, two in five of them in Japanese. Always the same ones."""
    pick = random.Random(1).choice
    english, japanese = ([part.split("|") for part in table] for table in (ENGLISH, JAPANESE))
    problems: dict[str, None] = {}
    while len(problems) < count:
        function = f"{pick('UFA')}{pick(CLASSES.split())}{pick(ROLES.split())}::{pick(METHODS.split())}"
        detail = pick(["", f" ({function})", f" ({function}, 0x{pick(range(1 << 47)):016x})"])
        if len(problems) % 5 < 3:
            place, symptom, occasion = map(pick, english)
            problems[f"{symptom} {place} {occasion}{detail}"] = None
        else:
            place, symptom, occasion = map(pick, japanese)
            problems[f"{occasion}{place}で{symptom}{detail}"] = None
    return list(problems)
